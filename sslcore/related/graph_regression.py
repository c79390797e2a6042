"""Regression on a graph (Zhu, Ghahramani and Lafferty 2003; survey 8.1).

Labelled rows keep their targets and every other row is its neighbours' weighted average. Rows
that no label reaches get the labels' mean.

Assumes that the target changes slowly along the graph.
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from sslcore.arrays import Matrix
from sslcore.graphs import knn_graph, knn_weights, transition_matrix
from sslcore.graphs.operators import check_graph
from sslcore.graphs.solvers import solve_clamped
from sslcore.related.base import SemiSupervisedRegressor


class GraphRegression(SemiSupervisedRegressor):
    def __init__(self, *, n_neighbors: int = 12, random_state: int | None = 0) -> None:
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike, graph: Matrix | None = None) -> Self:
        self.X_, targets = self._validate(X, y, "csr")
        if graph is None:
            graph = knn_graph(self.X_, self.n_neighbors, seed=self.random_state)
        known, mean, unit = ~np.isnan(targets), np.nanmean(targets), np.nanstd(targets) or 1
        standard = np.nan_to_num((targets - mean) / unit)[:, None]  # The solver is float32.
        filled = solve_clamped(check_graph(graph, len(targets)), standard, known, tol=1e-5)
        self.transduction_ = np.where(known, targets, mean + unit * filled[:, 0].astype(float))
        return self

    def predict(self, X: Matrix) -> np.ndarray:
        X = self._validate_new(X, "csr")
        weights = knn_weights(self.X_, X, self.n_neighbors, seed=self.random_state)
        return transition_matrix(weights.astype(np.float64)) @ self.transduction_
