"""What graph methods share: the graph, and prediction on new rows (survey 7.5)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax

from sslcore.arrays import Matrix
from sslcore.base import SemiSupervisedClassifier
from sslcore.graphs import knn_graph, knn_weights


class GraphClassifier(SemiSupervisedClassifier):
    """A method overrides `_infer`, which turns a graph and class numbers into probabilities."""

    n_neighbors: int
    random_state: int | None

    def fit(self, X: Matrix, y: ArrayLike, graph: Matrix | None = None) -> Self:
        """Fit on `graph`, a symmetric rows x rows matrix, or else on X's neighbour graph."""
        self.X_, codes = self._validate(X, y)
        if graph is None:
            graph = knn_graph(self.X_, self.n_neighbors, seed=self.random_state)
        W = sparse.csr_matrix(graph, dtype=np.float32)
        if W.shape != (len(codes), len(codes)):
            raise ValueError(f"The graph's shape is {W.shape}, but X has {len(codes)} rows.")
        return self._finish(self._infer(W, codes), codes)

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        weights = knn_weights(self.X_, X, self.n_neighbors, seed=self.random_state)
        return weights @ self.label_distributions_


def soften(scores: np.ndarray) -> np.ndarray:
    """Turn scores of any sign and scale into probabilities with the same order.

    A row with the median lead over its own mean score gets about 90%. A row of equal
    scores, which no label reached, is uniform.
    """
    leads = scores.max(axis=1) - scores.mean(axis=1)
    typical = float(np.median(leads[leads > 0])) if leads.any() else 1.0
    n_classes = scores.shape[1]
    sharpness = float(np.log(9 * (n_classes - 1)) * (1 - 1 / n_classes))
    return softmax(scores * (sharpness / typical), axis=1)
