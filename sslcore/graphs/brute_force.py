"""Exact nearest neighbours by matrix products, a block of queries at a time."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import row_norms

from sslcore.arrays import Matrix, to_dense

GROUP = 16


def brute_force(X: Matrix, queries: Matrix, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The indices and squared distances of each query's k nearest rows, nearest first."""
    half_norms = row_norms(X, squared=True) / 2
    columns = X.T.tocsr() if sparse.issparse(X) else X.T
    indices = np.empty((queries.shape[0], k), dtype=np.intp)
    squared = np.empty(indices.shape, dtype=X.dtype)
    # Blocks fit the cache where X is small, and stay under 128 MB where it is not.
    step = max(2**20 // X.shape[0], min(2**24 // X.shape[0], 256), 1)
    for start in range(0, queries.shape[0], step):
        block = slice(start, start + step)
        costs = np.ascontiguousarray(to_dense(queries[block] @ columns))
        np.subtract(half_norms, costs, out=costs)
        indices[block], squared[block] = _smallest(costs, k)
    norms = row_norms(queries, squared=True)[:, None]
    squared = 2 * squared + norms
    squared[squared < 8 * np.finfo(X.dtype).eps * norms] = 0  # Duplicates, but for rounding.
    return indices, squared


def _smallest(costs: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's k smallest costs, in rising order. Spoils `costs`."""
    n, width = costs.shape
    groups = width // GROUP
    if k == 1 or groups < 4 * k:
        return _pick(costs, k)
    # The k smallest lie in the k groups with the smallest minima, or past the last group.
    best, _ = _pick(costs[:, : groups * GROUP].reshape(n, GROUP, groups).min(axis=1), k)
    members = (best[:, :, None] + groups * np.arange(GROUP)).reshape(n, -1)
    candidates = np.hstack([members, np.tile(np.arange(groups * GROUP, width), (n, 1))])
    picks, values = _pick(np.take_along_axis(costs, candidates, axis=1), k)
    return np.take_along_axis(candidates, picks, axis=1), values


def _pick(costs: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """k passes of the vectorised argmin are several times faster than one argpartition."""
    rows = np.arange(len(costs))
    columns, values = np.empty((k, len(rows)), np.intp), np.empty((k, len(rows)), costs.dtype)
    for rank in range(k):
        columns[rank] = costs.argmin(axis=1)
        values[rank] = costs[rows, columns[rank]]
        costs[rows, columns[rank]] = np.inf
    return columns.T, values.T
