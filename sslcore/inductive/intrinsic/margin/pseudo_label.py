"""Pseudo-label (Lee 2013; survey 6.1.4).

At every step, each row's most probable class is taken for its label. The weight of that loss
rises slowly, and its effect is to move the boundary away from the rows.

Assumes that boundaries lie in sparse regions.
Departure: there is no pre-training, and weak views stand in for dropout.
"""

from torch import Tensor
from torch.nn import functional

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.student import Student


@parameters
class PseudoLabel(NeuralClassifier):
    unlabelled_weight: float = 1.0

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        labelled, unlabelled = student(batch.labelled(), batch.weak())
        own = functional.cross_entropy(unlabelled, unlabelled.argmax(1))
        rise = ((batch.share - 0.1) / 0.5).clamp(0, 1)
        return batch.supervised_loss(labelled) + self.unlabelled_weight * rise * own
