"""Graph min-cut (Blum and Chawla 2001; survey 7.2.1).

It removes the lightest set of edges that separates the classes' labels, and every row takes
the class on its side.

Assumes a thin neck between classes, lighter than the edges around a class's labels. Otherwise
the cut isolates those labels, which is why the default graph has only three neighbours a row.
Departure: with more than two classes, where the problem is NP-hard, each class is cut from the
others (Dahlhaus et al. 1994), and a region left over joins the class it is tied to most.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import breadth_first_order, connected_components, maximum_flow

from sslcore.arrays import group_sums, normalize_rows
from sslcore.base import one_hot
from sslcore.graphs.operators import edge_rows
from sslcore.transductive.base import GraphClassifier

LEVELS = 1000  # scipy's maximum flow takes whole-number capacities.


class MinCut(GraphClassifier):
    def __init__(self, *, n_neighbors: int = 3, random_state: int | None = 0) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        return multiway_cut(W, y)


def multiway_cut(W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
    """One-hot classes; a tie is shared, and a row that no label reaches is uniform."""
    sides = y.copy()
    rows = edge_rows(W)
    capacities = np.ceil(W.data * (LEVELS / W.data.max(initial=1e-30))).astype(np.int32)
    for label in range(y.max() + 1):
        # Merge the class's labels into one source, and all rows known to be outside into a sink.
        nodes = np.where(sides < 0, np.arange(len(y)) + 2, sides != label)
        ends = nodes[rows], nodes[W.indices]
        keep = ends[0] != ends[1]
        network = sparse.csr_matrix(
            (capacities[keep], (ends[0][keep], ends[1][keep])), shape=(len(y) + 2,) * 2
        )
        unsaturated = network - maximum_flow(network, 0, 1).flow
        sides[breadth_first_order(unsaturated, 0, return_predecessors=False)[1:] - 2] = label

    classes, rest = one_hot(sides), np.flatnonzero(sides < 0)
    if rest.size:
        _, region = connected_components(W[rest][:, rest], directed=False)
        ties = group_sums(region, W[rest] @ classes)
        classes[rest] = (ties >= 0.9999 * ties.max(axis=1, keepdims=True))[region]
    return normalize_rows(classes)
