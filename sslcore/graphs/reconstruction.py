"""Graphs whose weights rebuild each row from other rows (survey 7.3.2, 7.3.3).

Both problems are small non-negative quadratic programs, one a row, solved side by side.
"""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils import check_array

from sslcore.arrays import Matrix, in_blocks, normalize_rows
from sslcore.graphs.knn import from_lists, symmetrize
from sslcore.graphs.neighbors import nearest


def linear_neighborhood_graph(X: Matrix, k: int = 12, *, seed: int | None = 0) -> sparse.csr_matrix:
    """Weigh each row's k nearest so that their average is closest to it (Wang and Zhang 2008).

    A small ridge settles the weights where more than one average fits.
    """
    X = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=2)
    indices, _ = nearest(X, k, seed=seed)

    def weigh(rows: np.ndarray) -> np.ndarray:
        gram = _gram(X, rows, indices[rows])
        offsets = gram[:, 1:, 1:] - gram[:, :1, 1:] - gram[:, 1:, :1] + gram[:, :1, :1]
        size = np.einsum("nii->n", offsets)[:, None, None] / indices.shape[1]
        offsets = offsets / np.where(size > 0, size, 1) + 0.03 * np.eye(indices.shape[1])
        # Scaled to sum to 1, this solution minimises w'Gw over the simplex.
        return normalize_rows(_nonnegative_quadratic(offsets, np.ones(offsets.shape[:2])))

    weights = in_blocks(weigh, np.arange(len(indices)), 1024)
    return symmetrize(from_lists(indices, weights, len(indices)))


def sparse_coding_graph(
    X: Matrix, *, sparsity: float = 0.05, candidates: int = 30, seed: int | None = 0
) -> sparse.csr_matrix:
    """Write each row as a sparse sum of others, which picks its edges too (Yan and Wang 2009).

    Rows are scaled to length 1, so this suits wide data whose classes span subspaces.
    Departure: a non-negative lasso over the nearest `candidates`, not a linear program over all.
    """
    X = normalize(check_array(X, accept_sparse="csr", dtype=np.float64, ensure_min_samples=2))
    indices, _ = nearest(X, candidates, seed=seed)

    def weigh(rows: np.ndarray) -> np.ndarray:
        gram = _gram(X, rows, indices[rows])
        return _nonnegative_quadratic(gram[:, 1:, 1:], gram[:, 0, 1:] - sparsity)

    weights = in_blocks(weigh, np.arange(len(indices)), 1024)
    return symmetrize(from_lists(indices, weights, len(indices)))


def _gram(X: Matrix, rows: np.ndarray, neighbors: np.ndarray) -> np.ndarray:
    """For each row, the inner products among itself (first) and its neighbours."""
    groups = np.column_stack([rows, neighbors])
    if sparse.issparse(X):
        return np.stack([(part @ part.T).toarray() for part in map(X.__getitem__, groups)])
    parts = X[groups]
    return parts @ parts.transpose(0, 2, 1)


def _nonnegative_quadratic(G: np.ndarray, c: np.ndarray) -> np.ndarray:
    """Minimise w'Gw / 2 - c'w over w >= 0 for a stack of problems, by coordinate descent."""
    w = np.zeros_like(c)
    diagonal = np.maximum(np.einsum("nii->ni", G), 1e-12)
    for _ in range(100):
        before = w.copy()
        for j in range(c.shape[1]):
            slope = np.einsum("ni,ni->n", G[:, j], w) - c[:, j]
            w[:, j] = np.maximum(w[:, j] - slope / diagonal[:, j], 0)
        if np.abs(w - before).max() <= 1e-4 * w.max():
            break
    return w
