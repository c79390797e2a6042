"""Matrices derived from a graph's weights W."""

import numpy as np
from scipy import sparse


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
    return sparse.csr_matrix((weights, W.indices, W.indptr), shape=W.shape)


def transition_matrix(W: sparse.csr_matrix) -> sparse.csr_matrix:
    """D^-1 W: multiplying by it averages over each row's neighbours."""
    return with_weights(W, W.data / degrees(W)[edge_rows(W)])


def normalized_adjacency(W: sparse.csr_matrix) -> sparse.csr_matrix:
    """D^-1/2 W D^-1/2."""
    scale = degrees(W) ** -0.5
    return with_weights(W, W.data * scale[edge_rows(W)] * scale[W.indices])


def laplacian(W: sparse.csr_matrix) -> sparse.csr_matrix:
    """D - W."""
    return (sparse.diags(W @ np.ones(W.shape[1], dtype=W.dtype)) - W).tocsr()
