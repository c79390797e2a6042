"""Classification by the eikonal equation on a graph (Desquesnes, Elmoataz and Lezoray 2013).

A front starts from each class's labels and crosses an edge in the time 1 / weight. A row takes
the class that arrives first.

Assumes that the shortest path between rows of one class stays within it.
Departure: of the paper's family of equations this is the maximum-norm one, max over j of
w_ij (u_i - u_j) = 1, which Dijkstra's algorithm solves exactly.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from sslcore.graphs.operators import with_weights
from sslcore.transductive.base import GraphClassifier


class Eikonal(GraphClassifier):
    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        crossing = with_weights(W, 1 / W.data.astype(np.float64))
        fronts = (np.flatnonzero(y == label) for label in range(len(self.classes_)))
        self.arrival_times_ = np.column_stack(
            [dijkstra(crossing, indices=rows, min_only=True) for rows in fronts]
        )
        first = self.arrival_times_.min(axis=1, keepdims=True)
        known = np.isfinite(self.arrival_times_) & (self.arrival_times_ > 0)
        speeds = np.divide(first, self.arrival_times_, out=np.zeros(known.shape), where=known)
        return speeds**8  # A front that takes a third longer is ten times less likely.
