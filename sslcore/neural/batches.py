"""The training rows, held and drawn on the device."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional


class TrainingSet(nn.Module):
    """Rows in a random order, and their class numbers, -1 where there is none."""

    def __init__(self, rows: np.ndarray, y: np.ndarray, augmentation: nn.Module) -> None:
        super().__init__()
        self.augmentation = augmentation
        self.register_buffer("rows", torch.from_numpy(rows))
        self.register_buffer("labels", torch.from_numpy(y.astype(np.int64)))
        self.register_buffer("labelled", torch.from_numpy(np.flatnonzero(y >= 0)))

    def draw(self, size: int, step: Tensor, share: Tensor) -> "Batch":
        """The next `size` rows in turn, labelled or not, and half as many random labelled ones."""
        device, size = self.rows.device, min(size, len(self.rows))
        picks = torch.randint(len(self.labelled), (max(2, size // 2),), device=device)
        rows = (step * size + torch.arange(size, device=device)) % len(self.rows)
        return Batch(self, self.labelled[picks], rows, share)


@dataclass(frozen=True)
class Batch:
    """Each call of `labelled`, `weak` or `strong` makes a new random view of the same rows."""

    source: TrainingSet
    labelled_rows: Tensor
    rows: Tensor  # None twice, so they can index what a method remembers of each row.
    share: Tensor  # How far the stage has got, up to 1.

    @property
    def labels(self) -> Tensor:
        return self.source.labels[self.labelled_rows]

    def labelled(self) -> Tensor:
        return self.source.augmentation.weak(self.source.rows, self.labelled_rows)

    def plain(self) -> Tensor:
        return self.source.rows[self.rows]

    def weak(self) -> Tensor:
        return self.source.augmentation.weak(self.source.rows, self.rows)

    def strong(self) -> Tensor:
        return self.source.augmentation.strong(self.source.rows, self.rows)

    def supervised_loss(self, logits: Tensor) -> Tensor:
        return functional.cross_entropy(logits, self.labels)

    def ramp(self, until: float = 0.3) -> Tensor:
        """Laine and Aila's rise from near 0 to 1, which lets the labels speak first."""
        return torch.exp(-5 * (1 - self.share / until).clamp(min=0).square())
