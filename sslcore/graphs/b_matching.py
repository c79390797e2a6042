"""The b-matching graph (Jebara, Wang and Chang 2009; survey 7.3.1).

It looks for the shortest set of edges that gives every row b neighbours, so no row becomes a
hub, as some do in a k-nearest-neighbour graph.

Departure: edges come from each row's 3b nearest, and belief propagation runs a fixed number of
steps before its beliefs are rounded greedily. No row has more than b edges; a few have fewer.
"""

import numpy as np
from scipy import sparse

from sslcore.arrays import Matrix
from sslcore.graphs.knn import from_lists
from sslcore.graphs.neighbors import nearest
from sslcore.graphs.operators import edge_rows, with_weights

STEPS = 60


def b_matching_graph(X: Matrix, b: int = 12, *, seed: int | None = 0) -> sparse.csr_matrix:
    """Return the matching with weight 1 on every edge."""
    indices, distances = nearest(X, 3 * b, seed=seed)
    if indices.shape[1] == 0:
        return sparse.csr_matrix((1, 1), dtype=np.float32)
    # Every edge is worth having and short ones more so. The jitter breaks ties between equal
    # distances, on which belief propagation would swing for ever.
    jitter = 1e-3 * np.random.default_rng(seed).random(distances.shape)
    gains = from_lists(indices, 2 - distances / (distances.max() or 1) + jitter, len(indices))
    gains = gains.maximum(gains.T)
    return _round(gains, _beliefs(gains, b), b)


def _beliefs(gains: sparse.csr_matrix, b: int) -> np.ndarray:
    """Max-product beliefs: an edge's gain less what each end gives up to make room for it."""
    rows, starts, ends = edge_rows(gains), gains.indptr[:-1], gains.indptr[1:]
    reverse = with_weights(gains, np.arange(gains.nnz)).T.tocsr().data
    prices = np.zeros(gains.nnz)
    for _ in range(STEPS):
        offers = np.maximum(gains.data - prices[reverse], 0)
        # Offers are below 4, so one sort by this key orders them within each row.
        ranked = offers[np.argsort(4.0 * rows - offers)]
        last_in, first_out = (
            np.where(starts + rank < ends, ranked.take(starts + rank, mode="clip"), 0)[rows]
            for rank in (b - 1, b)
        )
        prices += 0.7 * (np.where(offers >= last_in, first_out, last_in) - prices)
    return gains.data - prices - prices[reverse]


def _round(gains: sparse.csr_matrix, beliefs: np.ndarray, b: int) -> sparse.csr_matrix:
    rows, columns = edge_rows(gains), gains.indices
    edges = np.flatnonzero(rows < columns)
    edges = edges[np.argsort(-beliefs[edges])]
    room = [b] * gains.shape[0]
    chosen = np.zeros(gains.nnz, dtype=np.float32)
    for edge, i, j in zip(edges, rows[edges].tolist(), columns[edges].tolist(), strict=True):
        if room[i] and room[j]:
            room[i] -= 1
            room[j] -= 1
            chosen[edge] = 1
    upper = with_weights(gains, chosen)
    return upper + upper.T
