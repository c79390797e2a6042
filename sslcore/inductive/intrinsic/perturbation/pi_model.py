"""The Pi-model (Laine and Aila 2017; survey 6.2.5).

Each row passes through the network twice, with different random changes. The squared distance
between the two predictions is penalised, and the gradient flows through both.

Assumes that small changes to a row keep its class.
Departure: weak views stand in for dropout.
"""

from torch import Tensor

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.losses import squared_distance
from sslcore.neural.student import Student


@parameters
class PiModel(NeuralClassifier):
    unlabelled_weight: float = 3.0

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        labelled, first, second = student(batch.labelled(), batch.weak(), batch.weak())
        consistency = squared_distance(first, second.softmax(1))
        return batch.supervised_loss(labelled) + self.unlabelled_weight * batch.ramp() * consistency
