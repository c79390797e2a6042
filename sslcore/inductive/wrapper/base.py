"""What wrapper methods share: a replaceable supervised learner, and choosing pseudo-labels."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from sslcore.arrays import Matrix
from sslcore.inductive.base import InductiveClassifier
from sslcore.inductive.linear import Logistic
from sslcore.inductive.transforms import UnitScale


class Wrapper(InductiveClassifier):
    """`estimator` is any classifier with `predict_proba`, and sees X unchanged."""

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        max_iter: int = 10,
        max_unlabelled: int = 5000,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(max_unlabelled=max_unlabelled, random_state=random_state)
        self.estimator = estimator
        self.max_iter = max_iter

    def _features(self) -> Any:
        return UnitScale() if self.estimator is None else super()._features()

    def _default_learner(self) -> Any:
        return Logistic()

    def _learner(self, rng: np.random.Generator) -> Any:
        return seeded(self._default_learner() if self.estimator is None else self.estimator, rng)


def seeded(estimator: BaseEstimator, rng: np.random.Generator) -> Any:
    """An unfitted copy whose randomness, a pipeline's included, comes from `rng`."""
    names = [name for name in estimator.get_params() if name.endswith("random_state")]
    return clone(estimator).set_params(**{name: int(rng.integers(2**31)) for name in names})


def predict(learner: Any, X: Matrix) -> np.ndarray:
    return learner.classes_[learner.predict_proba(X).argmax(axis=1)]


def most_confident(probabilities: np.ndarray, quotas: np.ndarray) -> np.ndarray:
    """A mask of the surest rows of each predicted class, up to its quota."""
    labels = probabilities.argmax(axis=1)
    order = np.lexsort((-probabilities.max(axis=1), labels))
    counts = np.bincount(labels)
    ranks = np.arange(len(labels)) - np.repeat(counts.cumsum() - counts, counts)
    chosen = np.zeros(len(labels), dtype=bool)
    chosen[order] = ranks < quotas[labels[order]]
    return chosen


def bootstrap(y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Labelled rows drawn with replacement within each class, so that none goes missing."""
    members = (np.flatnonzero(y == label) for label in range(y.max() + 1))
    return np.concatenate([rng.choice(rows, len(rows)) for rows in members])
