"""FlexMatch (Zhang et al. 2021; newer than the survey, filed under its 6.2).

FixMatch with a threshold for each class. A class into which few rows have been put with
confidence counts as poorly learnt, and its threshold is lowered until it catches up.

Assumes what FixMatch does, and that the classes are about equally large: a rare class looks
poorly learnt for ever, and takes rows from the others.
Departure: FixMatch's.
"""

import torch
from torch import Tensor

from sslcore.inductive.intrinsic.perturbation.fixmatch import FixMatch
from sslcore.neural.base import parameters
from sslcore.neural.batches import Batch
from sslcore.neural.student import Student


@parameters
class FlexMatch(FixMatch):
    def _memory(self, n_rows: int) -> Tensor:
        """Each row's last confident class plus 1, or 0 while it has had none."""
        return torch.zeros(n_rows, dtype=torch.int64)

    def _trusted(
        self, student: Student, batch: Batch, confidence: Tensor, guesses: Tensor
    ) -> Tensor:
        memory = student.memory
        counts = memory.new_zeros(len(self.classes_) + 1)
        counts.scatter_add_(0, memory, torch.ones_like(memory))  # bincount would wait for the GPU.
        # While most rows are unused, their count is the largest and keeps all thresholds low.
        learnt = counts[1:] / counts.max()
        thresholds = self.threshold * learnt / (2 - learnt)
        confident = confidence >= self.threshold
        memory[batch.rows] = torch.where(confident, guesses + 1, memory[batch.rows])
        return confidence >= thresholds[guesses]
