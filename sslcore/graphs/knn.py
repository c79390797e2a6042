"""The k-nearest-neighbour graph with self-tuned Gaussian weights (survey 7.3.1, 7.3.2).

Each row measures distance in units of its own k-th neighbour's, so dense and thin regions
are linked equally well and the graph does not depend on the features' overall scale.
A small group that lies far from everything else is not tied to whatever happens to be nearest.
"""

import numpy as np
from scipy import sparse

from sslcore.arrays import Matrix
from sslcore.graphs.distinct import distinct_graph, first_copies
from sslcore.graphs.neighbors import nearest

GAP = 5


def knn_graph(
    X: Matrix, k: int = 12, *, mutual: bool = False, seed: int | None = 0
) -> sparse.csr_matrix:
    """Link rows where either is among the other's k nearest or, if `mutual`, where both are.

    If some row has k copies or more, the graph is that of the distinct rows, each with its copies.
    """
    indices, distances = nearest(X, k, seed=seed)
    if len(distances) > k and not distances[:, -1].all():
        return distinct_graph(X, lambda rows: _linked(*nearest(rows, k, seed=seed), mutual))
    return _linked(indices, distances, mutual)


def _linked(indices: np.ndarray, distances: np.ndarray, mutual: bool) -> sparse.csr_matrix:
    weights = gaussian_weights(distances)
    weights[_spans_gap(indices, distances)] = 0
    W = from_lists(indices, weights, len(indices))
    return W.minimum(W.T) if mutual else symmetrize(W)


def knn_weights(
    X: Matrix, queries: Matrix, k: int = 12, *, seed: int | None = 0
) -> sparse.csr_matrix:
    """Weigh new rows against the rows of X: a queries x rows matrix, k entries a query."""
    indices, distances = nearest(X, k, queries=queries, seed=seed)
    return from_lists(indices, gaussian_weights(distances), np.shape(X)[0])


def extend_graph(
    graph: sparse.csr_matrix, X: np.ndarray, k: int = 12, *, seed: int | None = 0
) -> sparse.csr_matrix:
    """The graph of X's first rows, with each later row linked to its k nearest among all.

    Earlier rows keep their neighbours. As most links are mutual, a new one counts both ways.
    If copies fill a later row's list, only distinct rows count, as in `knn_graph`.
    """
    n, old = len(X), graph.shape[0]
    indices, distances = nearest(X, k + 1, queries=X[old:], seed=seed)
    if distances[:, -1].all():
        weights = gaussian_weights(distances)
    else:
        indices, weights = _among_distinct(X, old, k + 1, seed)
    weights *= indices != np.arange(old, n)[:, None]
    links = sparse.vstack([sparse.csr_matrix((old, n)), from_lists(indices, weights, n)], "csr")
    grown = sparse.block_diag([graph, sparse.csr_matrix((n - old, n - old))], "csr")
    return (grown + links.maximum(links.T)).astype(np.float32)


def _among_distinct(
    X: np.ndarray, old: int, k: int, seed: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """The later rows' neighbours and weights. A copy's all goes to the first row like it."""
    first = first_copies(X)
    distinct = np.unique(first)
    nearby, distances = nearest(X[distinct], k, queries=X[old:], seed=seed)
    indices, weights = distinct[nearby], gaussian_weights(distances)
    copies = np.flatnonzero(first[old:] != np.arange(old, len(X)))
    indices[copies, 0], weights[copies, 0] = first[old + copies], weights[copies].sum(axis=1)
    weights[copies, 1:] = 0
    return indices, weights


def gaussian_weights(distances: np.ndarray) -> np.ndarray:
    """exp(-2 d^2 / d_k^2), where d_k is the last distance in each row."""
    reach = distances[:, -1:]
    ratios = np.divide(distances, reach, out=np.zeros_like(distances), where=reach > 0)
    return np.exp(-2 * ratios**2)


def _spans_gap(indices: np.ndarray, distances: np.ndarray) -> np.ndarray:
    """Edges far longer than both their source's shortest edge and their target's longest."""
    shortest, longest = distances[:, :1], distances.max(axis=1, initial=0)[indices]
    return (distances > GAP * np.maximum(shortest, longest)) & (shortest > 0) & (longest > 0)


def from_lists(indices: np.ndarray, weights: np.ndarray, n_columns: int) -> sparse.csr_matrix:
    """The sparse matrix whose row i holds `weights[i]` in the columns `indices[i]`."""
    n, k = indices.shape
    parts = (weights.astype(np.float32).ravel(), indices.flatten(), k * np.arange(n + 1))
    matrix = sparse.csr_matrix(parts, shape=(n, n_columns))
    matrix.eliminate_zeros()
    matrix.sort_indices()
    return matrix


def symmetrize(W: sparse.csr_matrix) -> sparse.csr_matrix:
    return (W + W.T) * np.float32(0.5)
