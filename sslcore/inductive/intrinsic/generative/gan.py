"""The semi-supervised GAN with feature matching (Salimans et al. 2016; survey 6.4.2).

The classifier has one more class, for rows made by a generator, whose logit is fixed at 0. The
generator only matches the real rows' mean features, so its rows fall between the classes.

Assumes that boundaries lie in sparse regions, where the generated rows are.
Departure: both players are updated at once from one pass, and batch normalisation stands in for
weight normalisation and noisy layers.
"""

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.networks import network
from sslcore.neural.student import Student

LATENT = 64


@parameters
class FeatureMatchingGAN(NeuralClassifier):
    steps: int = 1500
    learning_rate: float = 0.01
    unlabelled_weight: float = 0.5

    _momentum: ClassVar[float] = 0.5

    def _network(self) -> nn.Module:
        return self._classifier(generator=network([(LATENT,), *self.inputs_.shapes[-2::-1]]))

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        gan, n = student.network, len(batch.rows)
        seeds = torch.randn(n, LATENT, device=batch.rows.device)
        made = self.inputs_.render(gan.extras.generator(seeds).float())
        # Cut the graph here: the classifier's loss must not train the generator, nor the reverse.
        shown = made.detach().requires_grad_()
        features = gan.body(torch.cat([batch.labelled(), batch.weak(), shown]))
        parts = [len(batch.labels), n, n]

        _, real, fake = features.float().split(parts)
        mismatch = functional.mse_loss(fake.mean(0), real.mean(0).detach())
        (pull,) = torch.autograd.grad(mismatch, shown, retain_graph=True)
        matching = mismatch.detach() + ((made - made.detach()) * pull).sum()

        labelled, real, fake = gan.head(features).float().split(parts)
        telling = functional.softplus(-real.logsumexp(1)) + functional.softplus(fake.logsumexp(1))
        return batch.supervised_loss(labelled) + self.unlabelled_weight * telling.mean() + matching
