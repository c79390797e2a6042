"""FixMatch (Sohn et al. 2020; newer than the survey, filed under its 6.2).

Where the network is confident about a weak view of a row, that class becomes the target for
a strong view. Other rows count for nothing yet.

Assumes that confident predictions are right, and that even large changes keep a row's class.
Departure: strong views of images are warps, changes of tone and a cut-out, not RandAugment.
"""

from torch import Tensor
from torch.nn import functional

from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch
from sslcore.neural.student import Student


@parameters
class FixMatch(NeuralClassifier):
    unlabelled_weight: float = 1.0
    threshold: float = 0.95

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        confidence, guesses = student.guess(batch.weak()).max(1)
        trusted = self._trusted(student, batch, confidence, guesses)
        labelled, unlabelled = student(batch.labelled(), batch.strong())
        errors = functional.cross_entropy(unlabelled, guesses, reduction="none")
        return batch.supervised_loss(labelled) + self.unlabelled_weight * (trusted * errors).mean()

    def _trusted(
        self, student: Student, batch: Batch, confidence: Tensor, guesses: Tensor
    ) -> Tensor:
        return confidence >= self.threshold
