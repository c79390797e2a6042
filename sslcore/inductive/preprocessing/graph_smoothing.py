"""Feature extraction by smoothing over the graph (Li, Wu, Liu, Zhang and Guan 2019; survey 5.1).

Each row's features are mixed with its neighbours' several times, Z = a P Z + (1 - a) X, which
removes noise and draws clusters together. Kernel least squares then classifies Z.

Assumes that neighbours in the graph share a class.
Departure: sparse rows are first reduced to principal components, as smoothing would fill them.
"""

import numpy as np
from scipy import sparse

from sslcore.arrays import Matrix
from sslcore.graphs import transition_matrix
from sslcore.inductive.kernel_ridge import KernelRidgeClassifier
from sslcore.inductive.transforms import PrincipalComponents, UnitScale
from sslcore.transductive.base import GraphClassifier


class GraphSmoothing(GraphClassifier):
    def __init__(
        self,
        *,
        alpha: float = 0.75,
        n_steps: int = 8,
        n_neighbors: int = 12,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.alpha = alpha
        self.n_steps = n_steps

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        reduced = PrincipalComponents(200, self.random_state)
        self.features_ = reduced if self._sparse else UnitScale()
        Z = own = self.features_.fit_transform(self.X_)
        average = transition_matrix(W)
        for _ in range(self.n_steps):
            Z = self._mix(average @ Z, own)
        self.smoothed_ = Z
        self.classifier_ = KernelRidgeClassifier(Z[y >= 0], y[y >= 0], self.random_state)
        return self.classifier_.predict_proba(Z)

    def _mix(self, neighbours: np.ndarray, own: np.ndarray) -> np.ndarray:
        return self.alpha * neighbours + (1 - self.alpha) * own

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        neighbours = transition_matrix(self._weigh(X)) @ self.smoothed_
        return self.classifier_.predict_proba(self._mix(neighbours, self.features_.transform(X)))
