"""Co-regularised least squares (Sindhwani, Niyogi and Belkin 2005; survey 4.2.3).

One kernel least-squares model is fitted to each view, with a penalty on their disagreement over
the unlabelled rows. Both come from one linear system, and the prediction is their mean.

Assumes that each view is enough to classify a row.
Departure: each view's kernel is approximated on landmarks.
"""

import numpy as np
from scipy import linalg

from sslcore.arrays import Matrix
from sslcore.base import class_shares, one_hot
from sslcore.inductive.base import InductiveClassifier
from sslcore.inductive.linear import ridge_probabilities
from sslcore.inductive.transforms import KernelFeatures
from sslcore.inductive.wrapper.views import Views, split_views


class CoRegularizedLeastSquares(InductiveClassifier):
    """At `agreement` 1, the unlabelled rows together weigh as much as the labelled ones."""

    def __init__(
        self,
        *,
        views: Views | None = None,
        agreement: float = 0.3,
        regularization: float = 0.1,
        n_landmarks: int = 500,
        max_unlabelled: int = 5000,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(max_unlabelled=max_unlabelled, random_state=random_state)
        self.views = views
        self.agreement = agreement
        self.regularization = regularization
        self.n_landmarks = n_landmarks

    def _train(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> None:
        self.views_ = split_views(self.views, X)
        self.kernels_ = [KernelFeatures(self.n_landmarks, self.random_state) for _ in range(2)]
        first, second = (
            kernel.fit_transform(X[:, view], y).astype(np.float64)
            for kernel, view in zip(self.kernels_, self.views_, strict=True)
        )
        known = y >= 0
        gap = np.hstack([first[~known], -second[~known]])
        A = linalg.block_diag(first[known].T @ first[known], second[known].T @ second[known])
        A += self.agreement * known.sum() / max(len(gap), 1) * (gap.T @ gap)
        A += self.regularization * np.eye(len(A))
        self.intercept_ = class_shares(y)
        B = np.hstack([first[known], second[known]]).T @ (one_hot(y[known]) - self.intercept_)
        self.weights_ = np.split(linalg.solve(A, B, assume_a="pos"), 2)

    def _score(self, X: Matrix) -> np.ndarray:
        models = zip(self.kernels_, self.views_, self.weights_, strict=True)
        first, second = (kernel.apply(X[:, view], weights) for kernel, view, weights in models)
        return ridge_probabilities((first + second) / 2 + self.intercept_)
