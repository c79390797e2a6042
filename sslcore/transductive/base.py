"""What graph methods share: the graph, and prediction on new rows (survey 7.5)."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import softmax

from sslcore.arrays import Matrix
from sslcore.base import SemiSupervisedClassifier
from sslcore.graphs import knn_graph, knn_weights
from sslcore.graphs.operators import check_graph


class GraphClassifier(SemiSupervisedClassifier):
    """A method overrides `_infer`, which turns a graph and class numbers into probabilities.

    A new row gets the weighted average of its nearest fitted rows' probabilities (Delalleau,
    Bengio and Le Roux 2005), so the estimator keeps a reference to X.
    """

    def __init__(self, *, n_neighbors: int = 12, random_state: int | None = 0) -> None:
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike, graph: Matrix | None = None) -> Self:
        """Fit on `graph`, a symmetric rows x rows matrix, or else on X's neighbour graph."""
        self.X_, codes = self._validate(X, y)
        if graph is None:
            graph = knn_graph(self.X_, self.n_neighbors, seed=self.random_state)
        return self._finish(self._infer(check_graph(graph, len(codes)), codes), codes)

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _weigh(self, X: Matrix) -> sparse.csr_matrix:
        return knn_weights(self.X_, X, self.n_neighbors, seed=self.random_state)

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return self._weigh(X) @ self.label_distributions_


def soften(scores: np.ndarray) -> np.ndarray:
    """Turn scores of any sign and scale into probabilities with the same order.

    A row whose best score has the median lead over its mean gets about 90%. A row of equal
    scores, which no label reached, is uniform. Leads fall by orders of magnitude with the
    distance from a label, and far rows are not that much less sure, so their root counts.
    """
    scores = scores - scores.mean(axis=1, keepdims=True)
    leads = scores.max(axis=1, keepdims=True)
    if not (leads > 0).any():
        return np.ones_like(scores)
    units = np.sqrt(np.where(leads > 0, leads, np.inf)) * np.sqrt(np.median(leads[leads > 0]))
    n_classes = scores.shape[1]
    sharpness = float(np.log(9 * (n_classes - 1)) * (1 - 1 / n_classes))
    return softmax(sharpness * (scores / units), axis=1)
