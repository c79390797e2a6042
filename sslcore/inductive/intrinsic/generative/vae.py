"""The semi-supervised variational autoencoder M2 (Kingma et al. 2014; survey 6.4.3).

A decoder draws a row from its class and a latent style. For an unlabelled row the class is
latent too, and the classifier is its posterior: it learns which class explains the row best.

Assumes that a row is its class plus a style that is independent of the class.
Departure: the bound sums over a row's `n_candidates` most probable classes only, so its cost
does not grow with their number. The classifier sees a random view of the row, and the weight of
the unlabelled rows' bound is ramped up.
"""

import torch
from torch import Tensor, nn

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.losses import indicator
from sslcore.neural.networks import Shape, link, network
from sslcore.neural.student import Student


@parameters
class SemiSupervisedVAE(NeuralClassifier):
    unlabelled_weight: float = 0.1
    latent_size: int = 8
    n_candidates: int = 3

    def _network(self) -> nn.Module:
        generative = StyleModel(
            self.inputs_.shapes[0], len(self.classes_), self.latent_size, 256 * self.width
        )
        return self._classifier(generative=generative)

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        labelled, unlabelled = student(batch.labelled(), batch.weak())
        logits, candidates = unlabelled.topk(min(self.n_candidates, len(self.classes_)))
        known = self._cost(student, batch.source.rows[batch.labelled_rows], batch.labels[:, None])
        costs = self._cost(student, batch.plain(), candidates)
        # The expected cost under the posterior, less the posterior's entropy.
        unknown = (logits.softmax(1) * (costs + logits.log_softmax(1))).sum(1)
        bound = known.mean() + batch.ramp() * unknown.mean()
        return batch.supervised_loss(labelled) + self.unlabelled_weight * bound

    def _cost(self, student: Student, rows: Tensor, classes: Tensor) -> Tensor:
        """The negative evidence bound of each row under each of its `classes`."""
        outputs, divergence = student.network.extras.generative(rows, classes)
        copies = rows[:, None].expand(*classes.shape, *rows.shape[1:]).flatten(0, 1)
        return (self.inputs_.surprise(outputs, copies) + divergence).view(classes.shape)


class StyleModel(nn.Module):
    """q(style | row, class) and p(row | class, style), both dense as in the paper."""

    def __init__(self, shape: Shape, n_classes: int, latent: int, hidden: int) -> None:
        super().__init__()
        self.n_classes = n_classes
        self.from_row = link(shape, (hidden,))
        self.from_class = nn.Linear(n_classes, hidden)
        self.to_style = nn.Linear(hidden, 2 * latent)
        self.decoder = network([(latent + n_classes,), (hidden,), shape], normalise=False)

    def forward(self, rows: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
        """For each pair of row and class: a reconstruction, and the style's KL from the prior."""
        labels = indicator(classes.flatten(), self.n_classes)
        hidden = self.from_row(rows)[:, None] + self.from_class(labels).unflatten(0, classes.shape)
        mean, log_variance = self.to_style(hidden.flatten(0, 1).relu()).float().chunk(2, 1)
        log_variance = log_variance.clamp(max=8)
        style = mean + torch.randn_like(mean) * (log_variance / 2).exp()
        divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum(1) / 2
        return self.decoder(torch.cat([style, labels], 1)).float(), divergence
