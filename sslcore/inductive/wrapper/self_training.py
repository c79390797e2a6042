"""Self-training (Yarowsky 1995; survey 4.1).

A supervised learner labels the rows it is surest of, and is trained again on them and the
given labels. Each round chooses afresh, so an early mistake can be taken back.

Assumes that the learner's confident predictions are right.
Departure: by default "surest" is a share of each predicted class that grows to 80%
(Cascante-Bonilla et al. 2021), which needs no calibrated probabilities. So that no class runs
away, none counts as larger than its share of the labels.
"""

import numpy as np
from sklearn.base import BaseEstimator

from sslcore.arrays import Matrix
from sslcore.base import class_shares
from sslcore.inductive.wrapper.base import Wrapper, most_confident


class SelfTraining(Wrapper):
    """With a `threshold`, rows at least that probable are taken, until they stop changing."""

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        threshold: float | None = None,
        max_iter: int = 5,
        max_unlabelled: int = 5000,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            estimator, max_iter=max_iter, max_unlabelled=max_unlabelled, random_state=random_state
        )
        self.threshold = threshold

    def _train(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> None:
        self.estimator_ = self._learner(rng).fit(X[y >= 0], y[y >= 0])
        labels, unlabelled = y.copy(), X[y < 0]
        expected = class_shares(y) * np.sum(y < 0)
        for step in range(1, self.max_iter + 1 if (y < 0).any() else 0):
            probabilities = self.estimator_.predict_proba(unlabelled)
            if self.threshold is None:
                predicted = np.bincount(probabilities.argmax(axis=1), minlength=len(expected))
                counts = np.minimum(predicted, expected)
                sure = most_confident(probabilities, 0.8 * step / self.max_iter * counts)
            else:
                sure = probabilities.max(axis=1) >= self.threshold
            guesses = np.where(sure, probabilities.argmax(axis=1), -1)
            if np.array_equal(guesses, labels[y < 0]):
                break
            labels[y < 0] = guesses
            self.estimator_.fit(X[labels >= 0], labels[labels >= 0])

    def _score(self, X: Matrix) -> np.ndarray:
        return self.estimator_.predict_proba(X)
