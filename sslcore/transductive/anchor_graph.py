"""Anchor graph regularisation (Liu, He and Chang 2010; survey 7.4).

Each row is a weighted average Z of its few nearest anchors, which are k-means centres, and two
rows are linked through the anchors they share. Only the anchors' scores are solved for, so no
search among the rows is needed, in fitting or in predicting.

Assumes that the classes are smooth at the scale of the anchors.
Departure: Z has Gaussian weights, the simpler of the paper's two designs. Classes are normalised
to the labelled shares as for `harmonic`, where the paper scales them to equal masses.
"""

import numpy as np
from scipy import sparse

from sslcore.arrays import Matrix
from sslcore.base import SemiSupervisedClassifier, class_shares, one_hot
from sslcore.centres import kmeans_centres
from sslcore.graphs import conjugate_gradient, knn_weights, transition_matrix
from sslcore.transductive.harmonic import normalize_mass_and_spread


class AnchorGraph(SemiSupervisedClassifier):
    """There are at most `n_anchors` anchors, and at most one for every two rows."""

    def __init__(
        self,
        *,
        n_anchors: int = 1000,
        n_neighbors: int = 3,
        smoothness: float = 0.1,
        random_state: int | None = 0,
    ) -> None:
        self.n_anchors = n_anchors
        self.n_neighbors = n_neighbors
        self.smoothness = smoothness
        self.random_state = random_state

    def _fit(self, X: Matrix, y: np.ndarray) -> np.ndarray:
        count = min(self.n_anchors, max(len(y) // 2, len(self.classes_)))
        self.anchors_ = kmeans_centres(X, count, np.random.default_rng(self.random_state))
        Z = self._weigh(X)
        shared = (Z.T @ Z).tocsr()
        # Z' L Z for the row graph Z diag(1 / column sums) Z', which is never formed.
        reduced = shared - shared @ transition_matrix(shared)
        labelled = Z[y >= 0]
        A = labelled.T @ labelled + self.smoothness * reduced
        scores = conjugate_gradient(A, labelled.T @ one_hot(y[y >= 0]), tol=1e-4)
        fitted, reached = Z @ scores, scores.any(axis=1, keepdims=True)
        # A row's weights sum to 1, so shifting and scaling the anchors does the same to the rows.
        normalized = normalize_mass_and_spread(scores, class_shares(y), fitted[fitted.any(axis=1)])
        self.anchor_scores_ = normalized * reached
        return Z @ self.anchor_scores_

    def _weigh(self, X: Matrix) -> sparse.csr_matrix:
        return transition_matrix(knn_weights(self.anchors_, X, self.n_neighbors))

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return self._weigh(X) @ self.anchor_scores_
