"""A graph for rows that have many exact copies.

A row with more copies than neighbours links only to its copies, so no label gets in or out.
Among word weights, copies of the empty text are also most other rows' nearest neighbours.
"""

from collections.abc import Callable, Iterator
from itertools import pairwise

import numpy as np
from scipy import sparse

from sslcore.arrays import Matrix
from sslcore.graphs.edges import edge_list_graph
from sslcore.graphs.operators import degrees


def distinct_graph(X: Matrix, build: Callable[[Matrix], sparse.csr_matrix]) -> sparse.csr_matrix:
    """`build` the graph of the distinct rows, and tie each copy to the first row like it.

    A tie weighs as much as all of that first row's edges to other rows.
    """
    first = first_copies(X)
    distinct, position = np.unique(first, return_inverse=True)

    W = build(sparse.csr_matrix(X)[distinct] if sparse.issparse(X) else np.asarray(X)[distinct])
    edges = W.tocoo()
    links = np.vstack([distinct[np.c_[edges.row, edges.col]], np.c_[np.arange(len(first)), first]])
    return edge_list_graph(links, len(first), np.r_[edges.data, degrees(W)[position]])


def first_copies(X: Matrix) -> np.ndarray:
    """For each row, the first row that equals it."""
    seen: dict[bytes, int] = {}
    return np.array([seen.setdefault(key, row) for row, key in enumerate(_keys(X))])


def _keys(X: Matrix) -> Iterator[bytes]:
    if not sparse.issparse(X):
        return ((row + 0).tobytes() for row in np.asarray(X))  # Adding turns -0.0 into 0.0.
    rows = sparse.csr_matrix(X, copy=True)
    rows.sum_duplicates()
    rows.eliminate_zeros()
    return (
        rows.indices[a:b].tobytes() + rows.data[a:b].tobytes() for a, b in pairwise(rows.indptr)
    )
