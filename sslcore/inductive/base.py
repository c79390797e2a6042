"""What inductive methods share: training on a sample of a large pool."""

from typing import Any

import numpy as np
from sklearn.preprocessing import FunctionTransformer

from sslcore.arrays import Matrix, in_blocks
from sslcore.base import SemiSupervisedClassifier


class InductiveClassifier(SemiSupervisedClassifier):
    """Trains on every labelled row and at most `max_unlabelled` others, then scores them all.

    A method overrides `_train` and `_score`, which both see rows as `_features` transforms them.
    """

    def __init__(self, *, max_unlabelled: int = 5000, random_state: int | None = 0) -> None:
        self.max_unlabelled = max_unlabelled
        self.random_state = random_state

    def _fit(self, X: Matrix, y: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(self.random_state)
        rows = training_rows(y >= 0, self.max_unlabelled, rng)
        self.features_ = self._features()
        self._train(self.features_.fit_transform(X[rows], y[rows]), y[rows], rng)
        return self._predict_proba(X)

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return in_blocks(lambda rows: self._score(self.features_.transform(rows)), X)

    def _features(self) -> Any:
        return FunctionTransformer()

    def _train(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def _score(self, X: Matrix) -> np.ndarray:
        raise NotImplementedError


def training_rows(labelled: np.ndarray, limit: int, rng: np.random.Generator) -> np.ndarray:
    """Every labelled row, and a random `limit` of the others, in order."""
    keep = labelled.copy()
    keep[rng.permutation(np.flatnonzero(~labelled))[:limit]] = True
    return np.flatnonzero(keep)
