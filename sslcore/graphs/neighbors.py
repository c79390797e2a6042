"""Euclidean nearest neighbours: exact while that is cheap, through an inverted file beyond."""

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from sklearn.utils import check_array
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from sslcore.arrays import Matrix, is_mostly_zeros, to_dense

EXACT_PAIRS = 20_000**2
TREE_WIDTH = 6
BLOCK_CELLS = 2**22
GROUP = 16


def nearest(
    X: Matrix, k: int, *, queries: Matrix | None = None, seed: int | None = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices and distances of each query's k nearest rows of X, nearest first.

    Without `queries`, the rows of X are the queries and none is its own neighbour. When X
    has too few rows, there are fewer than k columns. The search is exact up to 400 million
    query-row pairs and approximate beyond.
    """
    if k < 1:
        raise ValueError(f"The number of neighbours must be at least 1, not {k}.")
    X = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32])
    lay_out = sparse.csr_matrix if is_mostly_zeros(X) else to_dense
    X = lay_out(X)
    if queries is not None:
        queries = lay_out(check_array(queries, accept_sparse="csr", dtype=X.dtype))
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
    if sparse.issparse(X):
        indices, squared = _exact(X, queries, k)
    else:
        # Far from the origin, |q|^2 - 2 q.x + |x|^2 would cancel to rounding noise.
        centre = X.mean(axis=0)
        rows = X - centre
        queries = rows if queries is X else queries - centre
        if len(rows) * len(queries) <= EXACT_PAIRS or len(rows) < 5000:
            indices, squared = _exact(rows, queries, k)
        else:
            indices, squared = _inverted_file(rows, queries, k, seed)
    return indices, np.sqrt(squared, dtype=np.float32)


def _exact(X: Matrix, queries: Matrix, k: int) -> tuple[np.ndarray, np.ndarray]:
    half_norms = row_norms(X, squared=True) / 2
    columns = X.T.tocsr() if sparse.issparse(X) else X.T
    indices = np.empty((queries.shape[0], k), dtype=np.intp)
    squared = np.empty(indices.shape, dtype=X.dtype)
    step = max(BLOCK_CELLS // X.shape[0], 32)
    for start in range(0, queries.shape[0], step):
        block = slice(start, start + step)
        costs = safe_sparse_dot(queries[block], columns, dense_output=True)
        np.subtract(half_norms, costs, out=costs)
        indices[block] = smallest(costs, k)
        squared[block] = 2 * np.take_along_axis(costs, indices[block], axis=1)
    norms = row_norms(queries, squared=True)[:, None]
    squared += norms
    squared[squared < 8 * np.finfo(X.dtype).eps * norms] = 0  # Duplicates, but for rounding.
    return indices, squared


def smallest(costs: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's k smallest costs, in rising order."""
    n, width = costs.shape
    groups = width // GROUP
    if groups < 4 * k:
        candidates = np.argpartition(costs, k - 1, axis=1)[:, :k]
    else:
        # The k smallest lie in the k groups with the smallest minima, and taking minima
        # is several times faster than partitioning whole rows.
        minima = costs[:, : groups * GROUP].reshape(n, GROUP, groups).min(axis=1)
        best = np.argpartition(minima, k - 1, axis=1)[:, :k]
        members = (best[:, :, None] + groups * np.arange(GROUP)).reshape(n, -1)
        rest = np.tile(np.arange(groups * GROUP, width), (n, 1))
        candidates = np.hstack([members, rest])
    order = np.argsort(np.take_along_axis(costs, candidates, axis=1), axis=1)[:, :k]
    return np.take_along_axis(candidates, order, axis=1)


def _inverted_file(
    X: np.ndarray, queries: np.ndarray, k: int, seed: int | None
) -> tuple[np.ndarray, np.ndarray]:
    import faiss  # Brings its own OpenMP runtime, so only large inputs load it.

    n, width = X.shape
    cells = int(1.5 * np.sqrt(n))
    index = faiss.IndexIVFFlat(faiss.IndexFlatL2(width), width, cells)
    index.cp.seed = int(np.random.default_rng(seed).integers(2**31))
    index.cp.niter, index.cp.max_points_per_centroid = 8, 64
    index.train(X)
    index.add(X)
    index.nprobe = 8 if width <= 64 else 12
    squared, indices = index.search(queries, k)
    short = indices[:, -1] < 0  # The probed cells held fewer than k rows.
    if short.any():
        indices[short], squared[short] = _exact(X, queries[short], k)
    return indices, np.maximum(squared, 0)
