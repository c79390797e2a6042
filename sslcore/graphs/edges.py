"""A graph that is given, such as citations or friendships (survey 7.6)."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse


def edge_list_graph(
    edges: ArrayLike, n_rows: int, weights: ArrayLike | None = None
) -> sparse.csr_matrix:
    """Make an undirected graph from pairs of row numbers.

    Self-loops are dropped. A pair listed more than once, in either direction, keeps its
    last weight.
    """
    pairs = np.asarray(edges)
    if pairs.ndim != 2 or pairs.shape[1] != 2 or pairs.dtype.kind not in "iu":
        raise ValueError("Edges must be pairs of whole row numbers.")
    if ((pairs < 0) | (pairs >= n_rows)).any():
        raise ValueError(f"Edges must join row numbers from 0 to {n_rows - 1}.")
    values = np.broadcast_to(1 if weights is None else weights, len(pairs)).astype(np.float32)
    pairs, last = np.unique(np.sort(pairs, axis=1)[::-1], axis=0, return_index=True)
    listed = sparse.coo_matrix((values[::-1][last], tuple(pairs.T)), shape=(n_rows, n_rows))
    upper = sparse.triu(listed, 1, format="csr")
    return upper + upper.T
