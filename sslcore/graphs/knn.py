"""The k-nearest-neighbour graph with self-tuned Gaussian weights (survey 7.3.1, 7.3.2).

Each row measures distance in units of its own k-th neighbour's, so dense and thin regions
are linked equally well and the graph does not depend on the features' overall scale.
"""

import numpy as np
from scipy import sparse

from sslcore.arrays import Matrix
from sslcore.graphs.neighbors import nearest


def knn_graph(
    X: Matrix, k: int = 12, *, mutual: bool = False, seed: int | None = 0
) -> sparse.csr_matrix:
    """Link rows where either is among the other's k nearest or, if `mutual`, where both are."""
    indices, distances = nearest(X, k, seed=seed)
    W = from_lists(indices, gaussian_weights(distances), len(indices))
    return W.minimum(W.T) if mutual else symmetrize(W)


def knn_weights(
    X: Matrix, queries: Matrix, k: int = 12, *, seed: int | None = 0
) -> sparse.csr_matrix:
    """Weigh new rows against the rows of X: a queries x rows matrix, k entries a query."""
    indices, distances = nearest(X, k, queries=queries, seed=seed)
    return from_lists(indices, gaussian_weights(distances), np.shape(X)[0])


def gaussian_weights(distances: np.ndarray) -> np.ndarray:
    """exp(-2 d^2 / d_k^2), where d_k is the last distance in each row."""
    reach = distances[:, -1:]
    ratios = np.divide(distances, reach, out=np.zeros_like(distances), where=reach > 0)
    return np.exp(-2 * ratios**2)


def from_lists(indices: np.ndarray, weights: np.ndarray, n_columns: int) -> sparse.csr_matrix:
    """The sparse matrix whose row i holds `weights[i]` in the columns `indices[i]`."""
    n, k = indices.shape
    parts = (weights.astype(np.float32).ravel(), indices.flatten(), k * np.arange(n + 1))
    matrix = sparse.csr_matrix(parts, shape=(n, n_columns))
    matrix.sort_indices()
    return matrix


def symmetrize(W: sparse.csr_matrix) -> sparse.csr_matrix:
    return (W + W.T) * np.float32(0.5)
