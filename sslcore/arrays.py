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
    return X.shape[1] >= 200 and density(X[:: 1 + X.shape[0] // 1000]) < 0.1


def density(X: Matrix) -> float:
    """The share of X's values that are not zero."""
    return float((X != 0).sum() / (X.shape[0] * X.shape[1]))


def normalize_rows(scores: np.ndarray) -> np.ndarray:
    """Scale each row's positive part to sum to 1. A row with none becomes uniform."""
    scores = np.maximum(scores, 0)
    totals = scores.sum(axis=1, keepdims=True)
    uniform = np.full_like(scores, 1 / scores.shape[1])
    return np.divide(scores, totals, out=uniform, where=totals > 0)


def in_blocks(function: Callable[[Matrix], np.ndarray], X: Matrix, rows: int = 4096) -> np.ndarray:
    """Apply a row-wise function a block at a time, so that its temporaries stay small."""
    first = function(X[:rows])
    result = np.empty((X.shape[0], *first.shape[1:]), dtype=first.dtype)
    result[:rows] = first
    for start in range(rows, X.shape[0], rows):
        result[start : start + rows] = function(X[start : start + rows])
    return result


def group_sums(groups: np.ndarray, values: np.ndarray, n_groups: int | None = None) -> np.ndarray:
    """Row g of the result sums the rows of `values` that are in group g."""
    n = len(groups)
    parts = (np.ones(n, dtype=values.dtype), groups, np.arange(n + 1))
    return sparse.csc_matrix(parts, shape=(n_groups or groups.max() + 1, n)) @ values


def group_means(groups: np.ndarray, X: Matrix) -> Matrix:
    """The mean row of each group; none may be empty."""
    return sparse.diags(1 / np.bincount(groups), dtype=X.dtype) @ group_sums(groups, X)
