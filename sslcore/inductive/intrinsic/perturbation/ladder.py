"""The ladder network (Rasmus et al. 2015; survey 6.2.3).

Noise is added to every layer of the classifier. A decoder restores each layer's clean values
from the noisy ones beside it and the restored layer above, and its errors join the loss.

Assumes that features which help to remove noise also tell the classes apart.
Departure: restored and clean values are compared as they are, without normalising the former
again. In a convolutional layer, the units of one channel share their denoising function.
"""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.networks import Classifier, Shape, batch_norm, link
from sslcore.neural.student import Student


@parameters
class LadderNetwork(NeuralClassifier):
    steps: int = 1200
    learning_rate: float = 0.01
    noise: float = 0.15
    input_weight: float = 1.0
    hidden_weight: float = 0.1
    output_weight: float = 3.0

    def _network(self) -> nn.Module:
        shapes = [*self.inputs_.shapes, (len(self.classes_),)]
        *hidden, top = (Rung(below, above) for below, above in pairwise(shapes))
        top.activation = nn.Identity()
        return Classifier(
            nn.Sequential(*hidden),
            top,
            descents=nn.ModuleList(link(above, below) for below, above in pairwise(shapes)),
            denoisers=nn.ModuleList(Denoiser(shape) for shape in shapes),
        )

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        ladder, n = student.network, len(batch.labels)
        rungs, rows = [*ladder.body, ladder.head], batch.weak()
        clean, _ = _climb(rungs, rows, 0)
        noisy, logits = _climb(rungs, torch.cat([batch.labelled(), rows]), self.noise)
        weights = [self.input_weight, *[self.hidden_weight] * len(ladder.body), self.output_weight]

        loss, above = batch.supervised_loss(logits[:n]), logits[n:].softmax(1)
        for level in reversed(range(len(clean))):
            restored = ladder.extras.denoisers[level](noisy[level][n:], _normalise(above))
            loss = loss + weights[level] * functional.mse_loss(restored, clean[level])
            if level:
                above = ladder.extras.descents[level - 1](restored)
        return loss


class Rung(nn.Module):
    """A layer whose noise goes between its normalisation and its learnt shift and scale."""

    def __init__(self, below: Shape, shape: Shape) -> None:
        super().__init__()
        self.link, self.norm = link(below, shape), batch_norm(shape, affine=False)
        self.shift = nn.Parameter(torch.zeros(_per_channel(shape)))
        self.scale = nn.Parameter(torch.ones(_per_channel(shape)))
        self.activation: nn.Module = nn.ReLU()

    def activate(self, values: Tensor) -> Tensor:
        return self.activation(self.scale * (values + self.shift))

    def forward(self, rows: Tensor) -> Tensor:
        return self.activate(self.norm(self.link(rows)))


class Denoiser(nn.Module):
    """The best denoiser for a Gaussian whose mean and spread depend on the layer above."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        weights = torch.zeros(10, *_per_channel(shape))
        weights[[1, 6]] = 1
        self.weights = nn.Parameter(weights.flatten(1))
        self.shape = _per_channel(shape)

    def forward(self, noisy: Tensor, above: Tensor) -> Tensor:
        mean, trust = (
            torch.addcmul(e, d, above).addcmul(a, torch.addcmul(c, b, above).sigmoid())
            for a, b, c, d, e in self.weights.view(2, 5, *self.shape)
        )
        return torch.addcmul(mean, noisy - mean, trust)


def _climb(rungs: list[Rung], rows: Tensor, noise: float) -> tuple[list[Tensor], Tensor]:
    """The input and every layer's normalised values, and the logits."""

    def blur(values: Tensor) -> Tensor:
        return values.add(torch.randn_like(values), alpha=noise) if noise else values

    levels = [rows := blur(rows)]
    for rung in rungs:
        # Only the clean pass may leave its statistics behind for prediction.
        levels.append(blur((_normalise if noise else rung.norm)(rung.link(rows))))
        rows = rung.activate(levels[-1])
    return levels, rows


def _normalise(values: Tensor) -> Tensor:
    return functional.batch_norm(values, None, None, training=True)


def _per_channel(shape: Shape) -> Shape:
    return (shape[0], *[1] * (len(shape) - 1))
