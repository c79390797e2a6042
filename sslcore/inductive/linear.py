"""Linear models, the supervised core of the inductive methods."""

from collections.abc import Callable, Sequence
from typing import Self, TypeVar

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import RidgeCV

from sslcore.arrays import Matrix, normalize_rows
from sslcore.base import one_hot

Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]  # Scores -> value and gradient.
Option = TypeVar("Option")


def linear_scores(X: Matrix, weights: np.ndarray) -> np.ndarray:
    """X W, where a last row of W beyond X's columns is an intercept.

    The intercept's feature is about as large as two unit rows' overlap. On wide data a 1 would
    outweigh all other features, and the class with the most labels would take every row.
    """
    width = X.shape[1]
    return X @ weights[:width] + weights[width:].sum(axis=0) * width**-0.25


def fit_linear(X: Matrix, loss: Loss, start: np.ndarray, steps: int = 30) -> np.ndarray:
    """Minimise loss(linear_scores(X, W)) + |W|^2 / 2 by L-BFGS."""
    width, transposed = X.shape[1], X.T

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(start.shape).astype(np.float32)
        value, slopes = loss(linear_scores(X, weights))
        gradient = flat.reshape(start.shape).copy()
        gradient[:width] += transposed @ slopes
        gradient[width:] += slopes.sum(axis=0) * width**-0.25
        return value + flat @ flat / 2, gradient.ravel()

    options = {"maxiter": steps, "ftol": 1e-4, "maxcor": 6}
    result = minimize(objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return result.x.reshape(start.shape).astype(np.float32)


def log_probabilities(scores: np.ndarray) -> np.ndarray:
    """Log-softmax, floored so that no probability underflows."""
    shifted = np.maximum(scores - scores.max(axis=1, keepdims=True), -30)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))


class Logistic(ClassifierMixin, BaseEstimator):
    """Multinomial logistic regression for rows of about unit length.

    Wrapper methods fit it dozens of times, so it works in float32, checks nothing and starts
    each fit from the last.
    """

    def __init__(self, C: float = 30.0) -> None:
        self.C = C

    def fit(self, X: Matrix, y: np.ndarray) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        targets = one_hot(codes)

        def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_probabilities(scores)
            return -self.C * float(np.vdot(logs, targets)), self.C * (np.exp(logs) - targets)

        cold = np.zeros((X.shape[1] + 1, len(self.classes_)))
        start = getattr(self, "weights_", cold)
        self.weights_ = fit_linear(X, loss, start if start.shape == cold.shape else cold)
        return self

    def predict_proba(self, X: Matrix) -> np.ndarray:
        return softmax(linear_scores(X, self.weights_), axis=1)


def fit_ridge(X: np.ndarray, y: np.ndarray) -> RidgeCV:
    """Least squares on one-hot labels, with the penalty that leave-one-out prefers."""
    return RidgeCV(alphas=[0.001, 0.01, 0.1, 1]).fit(X.astype(np.float64), one_hot(y))


def choose(
    options: Sequence[Option], features: Callable[[Option], np.ndarray], y: np.ndarray
) -> Option:
    """The option whose features of the labelled rows give the least leave-one-out error."""
    if len(options) == 1 or not can_validate(y):
        return options[0]
    return max(options, key=lambda option: fit_ridge(features(option), y).best_score_)


def can_validate(y: np.ndarray) -> bool:
    """Whether a class, on average, still has two labels when one is left out."""
    return bool(np.sum(y >= 0) >= 3 * (y.max() + 1))


def ridge_probabilities(scores: np.ndarray) -> np.ndarray:
    """Squaring keeps the small errors of many wrong classes from outweighing the right one."""
    return normalize_rows(np.maximum(scores, 0) ** 2)
