"""Self-training (Yarowsky 1995; survey 4.1).

A supervised learner labels the rows it is surest of, and is trained again with them. This
repeats until no row is sure enough.

Assumes that the learner's confident predictions are right.
"""

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sslcore.arrays import Matrix
from sslcore.base import SemiSupervisedClassifier


class SelfTraining(SemiSupervisedClassifier):
    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        threshold: float = 0.9,
        max_iter: int = 5,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.threshold = threshold
        self.max_iter = max_iter
        self.random_state = random_state

    def _fit(self, X: Matrix, y: np.ndarray) -> np.ndarray:
        learner = self.estimator
        if learner is None:
            scaler = StandardScaler(with_mean=not self._sparse)
            learner = make_pipeline(scaler, LogisticRegression(max_iter=200, tol=1e-3))
        y = y.copy()
        for _ in range(self.max_iter + 1):
            self.estimator_ = clone(learner).fit(X[y >= 0], y[y >= 0])
            probabilities = self.estimator_.predict_proba(X)
            sure = (y < 0) & (probabilities.max(axis=1) >= self.threshold)
            if not sure.any():
                break
            y[sure] = probabilities[sure].argmax(axis=1)
        return probabilities

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return self.estimator_.predict_proba(X)
