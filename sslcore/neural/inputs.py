"""What the deep methods need to know about a kind of row."""

from typing import Protocol

import numpy as np
from torch import Tensor, nn

from sslcore.arrays import Matrix
from sslcore.neural.networks import Shape


class Inputs(Protocol):
    shapes: list[Shape]  # Of a row, and then of each hidden layer that suits it.

    def encode(self, X: Matrix) -> np.ndarray:
        """Rows of X as the float32 arrays of shape `shapes[0]` that a network takes."""

    def augmentation(self, rows: np.ndarray) -> nn.Module:
        """A module with `weak` and `strong`: from all `rows` and some indices to random views."""

    def render(self, outputs: Tensor) -> Tensor:
        """A decoder's outputs as rows."""

    def surprise(self, outputs: Tensor, rows: Tensor) -> Tensor:
        """Each row's negative log-likelihood under a decoder's outputs, less a constant."""
