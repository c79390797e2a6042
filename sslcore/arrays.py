"""Row-wise arithmetic that works alike on dense and sparse matrices."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse

Matrix: TypeAlias = Any  # A numpy array or a scipy sparse matrix; scipy ships no types.


def to_dense(X: Matrix) -> np.ndarray:
    return X.toarray() if sparse.issparse(X) else np.asarray(X)


def is_mostly_zeros(X: Matrix) -> bool:
    """Whether X is wide and empty enough, as word counts are, for sparse arithmetic to win."""
    n, width = X.shape
    if width < 200:
        return False
    filled = X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)
    return bool(filled < 0.1 * n * width)


def normalize_rows(scores: np.ndarray) -> np.ndarray:
    """Scale each row's positive part to sum to 1. A row with none becomes uniform."""
    scores = np.maximum(scores, 0)
    totals = scores.sum(axis=1, keepdims=True)
    uniform = np.full_like(scores, 1 / scores.shape[1])
    return np.divide(scores, totals, out=uniform, where=totals > 0)


def in_blocks(function: Callable[[Matrix], np.ndarray], X: Matrix, rows: int = 4096) -> np.ndarray:
    """Apply a row-wise function a block at a time, so that its temporaries stay small."""
    return np.concatenate([function(X[i : i + rows]) for i in range(0, X.shape[0], rows)])
