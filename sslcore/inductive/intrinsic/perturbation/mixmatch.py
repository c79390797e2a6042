"""MixMatch (Berthelot et al. 2019; survey 6.2.9).

The predictions for two views of a row are averaged and sharpened into a guessed label. Labelled
and guessed rows are then mixed with each other, and the network is fitted to the mixtures.

Assumes that small changes keep a row's class, and that classes overlap little. Sharpening
favours large classes, and can erase a rare one.
Departure: each pair has its own mixing share, and the weight's ramp is Gaussian, not linear.
"""

import torch
from torch import Tensor
from torch.nn import functional

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.losses import indicator, mix, mixing_plan, squared_distance
from sslcore.neural.student import Student


@parameters
class MixMatch(NeuralClassifier):
    unlabelled_weight: float = 3.0
    temperature: float = 0.5
    alpha: float = 0.75

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        views = torch.cat([batch.weak(), batch.weak()])
        average = student.guess(views).unflatten(0, (2, -1)).mean(0)
        guesses = (average.log() / self.temperature).softmax(1)
        labels = indicator(batch.labels, len(self.classes_))
        rows, targets = torch.cat([batch.labelled(), views]), torch.cat([labels, guesses, guesses])
        plan, n = mixing_plan(len(rows), self.alpha, rows.device), len(labels)
        (logits,), targets = student(mix(rows, *plan)), mix(targets, *plan)
        supervised = functional.cross_entropy(logits[:n], targets[:n])
        consistency = squared_distance(logits[n:], targets[n:])
        return supervised + self.unlabelled_weight * batch.ramp(until=0.6) * consistency
