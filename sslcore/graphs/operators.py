"""Matrices derived from a graph's weights W."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sslcore.arrays import Matrix, group_sums


def degrees(W: sparse.csr_matrix) -> np.ndarray:
    """Each row's total weight; 1 for a row with no edge, so that dividing by it is safe."""
    totals = W @ np.ones(W.shape[1], dtype=W.dtype)
    totals[totals == 0] = 1
    return totals


def edge_rows(W: sparse.csr_matrix) -> np.ndarray:
    """The row of each stored weight, as `W.indices` is its column."""
    return np.repeat(np.arange(W.shape[0]), np.diff(W.indptr))


def with_weights(W: sparse.csr_matrix, weights: np.ndarray) -> sparse.csr_matrix:
    """The same edges with other weights."""
    # scipy sorts and prunes indices in place, so two matrices must not share them.
    return sparse.csr_matrix((weights, W.indices.copy(), W.indptr.copy()), shape=W.shape)


def scale_edges(W: sparse.csr_matrix, factors: np.ndarray) -> sparse.csr_matrix:
    """Multiply each weight by the factors of both its ends."""
    return with_weights(W, W.data * factors[edge_rows(W)] * factors[W.indices])


def transition_matrix(W: sparse.csr_matrix) -> sparse.csr_matrix:
    """D^-1 W: multiplying by it averages over each row's neighbours."""
    return with_weights(W, W.data / degrees(W)[edge_rows(W)])


def normalized_adjacency(W: sparse.csr_matrix) -> sparse.csr_matrix:
    """D^-1/2 W D^-1/2."""
    return scale_edges(W, degrees(W) ** -0.5)


def laplacian(W: sparse.csr_matrix) -> sparse.csr_matrix:
    """D - W."""
    return (sparse.diags(W @ np.ones(W.shape[1], dtype=W.dtype)) - W).tocsr()


def identity(W: sparse.csr_matrix) -> sparse.csr_matrix:
    return sparse.identity(W.shape[0], dtype=W.dtype, format="csr")


def component_sums(W: sparse.csr_matrix, values: np.ndarray) -> np.ndarray:
    """For each row, the sum of `values` over its connected component."""
    _, component = connected_components(W, directed=False)
    return group_sums(component, values)[component]


def check_graph(graph: Matrix, n_rows: int) -> sparse.csr_matrix:
    """Return `graph` as float32 CSR, or say why it is no undirected graph over `n_rows` rows."""
    W = sparse.csr_matrix(graph, dtype=np.float32)
    if W.shape != (n_rows, n_rows):
        raise ValueError(f"The graph's shape is {W.shape}, but X has {n_rows} rows.")
    if not (np.isfinite(W.data) & (W.data >= 0)).all():
        raise ValueError("The graph's weights must be finite and not negative.")
    probe = np.linspace(1, 2, n_rows, dtype=np.float32)  # Far cheaper than transposing W.
    if not np.allclose(W @ probe, probe @ W, rtol=1e-3, atol=0):
        raise ValueError("The graph must be symmetric. Pass (graph + graph.T) / 2.")
    if not W.data.all():  # scipy's graph routines take a stored zero for an edge.
        W = W.copy()
        W.eliminate_zeros()
    return W
