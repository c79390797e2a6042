"""Euclidean nearest neighbours: exact while that is cheap, through an inverted file beyond."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.utils import check_array

from sslcore.arrays import Matrix, is_mostly_zeros, to_dense
from sslcore.graphs.brute_force import brute_force
from sslcore.graphs.inverted_file import inverted_file

EXACT_PAIRS = 20_000**2
TREE_WIDTH = 6


def nearest(
    X: Matrix, k: int, *, queries: Matrix | None = None, seed: int | None = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices and distances of each query's k nearest rows of X, nearest first.

    Without `queries`, the rows of X are the queries and none is its own neighbour. When X
    has too few rows, there are fewer than k columns. The search is exact up to 400 million
    query-row pairs and approximate beyond. Sparse rows are always searched exactly.
    """
    if k < 1:
        raise ValueError(f"The number of neighbours must be at least 1, not {k}.")
    X = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32])
    X = sparse.csr_matrix(X) if is_mostly_zeros(X) else to_dense(X)
    if queries is not None:
        queries = check_array(queries, accept_sparse="csr", dtype=X.dtype)
        stay_sparse = sparse.issparse(X) or is_mostly_zeros(queries)
        queries = sparse.csr_matrix(queries) if stay_sparse else to_dense(queries)
        return _search(X, queries, min(k, X.shape[0]), seed)

    n = X.shape[0]
    indices, distances = _search(X, X, min(k + 1, n), seed)
    own = indices == np.arange(n)[:, None]
    own[~own.any(axis=1), -1] = True  # Duplicates can crowd a row out of its own list.
    return indices[~own].reshape(n, -1), distances[~own].reshape(n, -1)


def _search(X: Matrix, queries: Matrix, k: int, seed: int | None) -> tuple[np.ndarray, np.ndarray]:
    if X.shape[1] <= TREE_WIDTH:
        distances, indices = KDTree(X).query(queries, np.arange(1, k + 1))
        return indices, distances.astype(np.float32)
    if sparse.issparse(queries):
        indices, squared = brute_force(X, queries, k)
    else:
        # Far from the origin, |q|^2 - 2 q.x + |x|^2 would cancel to rounding noise.
        centre = X.mean(axis=0)
        rows = X - centre
        queries = rows if queries is X else queries - centre
        if len(rows) * len(queries) <= EXACT_PAIRS or min(len(rows), len(queries)) < 2000:
            indices, squared = brute_force(rows, queries, k)
        else:
            indices, squared = inverted_file(rows, queries, k, seed)
    return indices, np.sqrt(squared).astype(np.float32, copy=False)
