"""Mean teacher (Tarvainen and Valpola 2017; survey 6.2.7).

A teacher network's weights are the running average of the student's. The student learns to
give the teacher's probabilities for another view of the same row.

Assumes that small changes to a row keep its class.
Departure: the student sees a strong view and the teacher a weak one, and neither has dropout.
"""

from torch import Tensor

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.losses import squared_distance
from sslcore.neural.student import Student


@parameters
class MeanTeacher(NeuralClassifier):
    steps: int = 3000
    unlabelled_weight: float = 3.0

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        targets = student.teacher_guess(batch.weak())
        labelled, unlabelled = student(batch.labelled(), batch.strong())
        consistency = squared_distance(unlabelled, targets)
        return batch.supervised_loss(labelled) + self.unlabelled_weight * batch.ramp() * consistency
