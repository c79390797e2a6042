"""Temporal ensembling (Laine and Aila 2017; survey 6.2.6).

Each row's target is the fading average of the network's predictions for it in earlier passes
over the rows. That takes one view a step, where the Pi-model takes two.

Assumes that small changes to a row keep its class.
Departure: a row's average is updated when it is seen, not when the pass ends, and there is no
dropout. Targets improve only once a pass, so fewer rows are trained on than in other methods.
"""

import torch
from torch import Tensor

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.losses import squared_distance
from sslcore.neural.student import Student


@parameters
class TemporalEnsembling(NeuralClassifier):
    unlabelled_weight: float = 3.0
    decay: float = 0.6
    max_unlabelled: int = 5000

    def _memory(self, n_rows: int) -> Tensor:
        return torch.zeros(n_rows, len(self.classes_))

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        labelled, unlabelled = student(batch.labelled(), batch.weak())
        past, now = student.memory[batch.rows], unlabelled.detach().softmax(1)
        # After t passes a row's average sums to 1 - decay^t, the paper's correction of its bias.
        mass = past.sum(1, keepdim=True)
        consistency = squared_distance(unlabelled, torch.where(mass > 0, past / mass, now))
        student.memory[batch.rows] = now.lerp(past, self.decay)
        return batch.supervised_loss(labelled) + self.unlabelled_weight * batch.ramp() * consistency
