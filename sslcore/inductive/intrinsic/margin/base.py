"""What maximum-margin methods share: a kernel model, and slowly trusting the unlabelled rows."""

from typing import Any

import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sslcore.arrays import Matrix
from sslcore.inductive.base import InductiveClassifier
from sslcore.inductive.linear import Loss, fit_linear
from sslcore.inductive.transforms import KernelFeatures

RAMP = (0.03, 0.1, 0.3, 1.0)


class MarginClassifier(InductiveClassifier):
    """Minimises |W|^2 / 2 + C (labelled losses + weight x labels x mean unlabelled loss).

    A method overrides the two losses, which map scores to their sum and gradient.

    The features are centred and the intercept is fixed, so the mean score stays where the
    labelled shares put it. Otherwise the widest margin would put every row in one class.
    The unlabelled loss has many minima, so its weight rises in steps from the supervised fit.
    """

    def __init__(
        self,
        *,
        C: float = 30.0,
        unlabelled_weight: float = 1.0,
        n_landmarks: int = 1000,
        max_unlabelled: int = 5000,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(max_unlabelled=max_unlabelled, random_state=random_state)
        self.C = C
        self.unlabelled_weight = unlabelled_weight
        self.n_landmarks = n_landmarks

    def _features(self) -> Any:
        kernel = KernelFeatures(self.n_landmarks, self.random_state)
        return make_pipeline(kernel, StandardScaler(with_std=False))

    def _train(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> None:
        self.weights_ = self._anneal(X, y, self._supervised(X, y))

    def _supervised(self, X: np.ndarray, y: np.ndarray) -> np.ndarray:
        self.intercept_ = self._intercept(y)
        start = np.zeros((X.shape[1], len(self.classes_)))
        return fit_linear(X[y >= 0], self._loss(y[y >= 0], 0), start, steps=100)

    def _anneal(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        for level in RAMP:
            weights = fit_linear(X, self._loss(y, level), weights)
        return weights

    def _loss(self, y: np.ndarray, level: float) -> Loss:
        known = y >= 0
        weight = float(level * self.unlabelled_weight * known.sum() / max(np.sum(~known), 1))

        def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
            scores += self.intercept_
            slopes = np.empty_like(scores)
            misfit, slopes[known] = self._labelled_loss(scores[known], y[known])
            doubt, pushes = self._unlabelled_loss(scores[~known])
            slopes[~known] = weight * pushes
            return self.C * (float(misfit) + weight * float(doubt)), self.C * slopes

        return loss

    def _intercept(self, y: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _labelled_loss(self, scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
        raise NotImplementedError

    def _unlabelled_loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        raise NotImplementedError


def on_leading_margin(loss: Loss, scores: np.ndarray) -> tuple[float, np.ndarray]:
    """Apply a two-class loss to half of each row's lead of its best class over the second.

    Charging each class's score by itself would be cheapest, with many classes, for a row that all
    of them reject. The loss counts twice, as a labelled row's does with two classes.
    """
    rows, others = np.arange(len(scores)), scores.copy()
    best = scores.argmax(axis=1)
    others[rows, best] = -np.inf
    second = others.argmax(axis=1)
    value, slope = loss((scores[rows, best] - scores[rows, second]) / 2)
    slopes = np.zeros_like(scores)
    slopes[rows, best], slopes[rows, second] = slope, -slope
    return 2 * value, slopes
