"""Interpolation consistency training (Verma et al. 2019; survey 6.2.9).

The prediction for a mixture of two rows should be the same mixture of the mean teacher's
predictions for them. That pushes the boundary into the gaps between rows.

Assumes that boundaries lie in sparse regions, where mixtures of unlike rows fall.
Departure: each pair has its own mixing share, and the supervised loss has no mixing.
"""

from torch import Tensor

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.losses import mix, mixing_plan, squared_distance
from sslcore.neural.student import Student


@parameters
class InterpolationConsistency(NeuralClassifier):
    unlabelled_weight: float = 3.0
    alpha: float = 1.0

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        rows = batch.weak()
        plan = mixing_plan(len(rows), self.alpha, rows.device)
        targets = mix(student.teacher_guess(rows), *plan)
        labelled, mixed = student(batch.labelled(), mix(rows, *plan))
        consistency = squared_distance(mixed, targets)
        return batch.supervised_loss(labelled) + self.unlabelled_weight * batch.ramp() * consistency
