"""A Gaussian process with a null category (Lawrence and Jordan 2005; survey 6.1.2).

Between the two sides of a class boundary lies a third category that no row ever has. An
unlabelled row is therefore evidence that the function is not near zero there, which gives a
Gaussian process a margin.

Assumes that class boundaries pass through sparse regions.
Departure: the posterior is a Laplace approximation on landmarks, not the paper's assumed-density
filtering. Each class is fitted against the rest, and all share the labelled rows' mean curvature.
An unlabelled row avoids the null category between its two best classes.
"""

import numpy as np
from scipy import linalg
from scipy.special import log_ndtr, ndtr

from sslcore.base import class_shares, one_hot
from sslcore.inductive.intrinsic.margin.base import MarginClassifier, on_leading_margin

NOISE = 0.4
EDGE = 0.5  # The null category is -EDGE < f < EDGE.


class NullCategoryGP(MarginClassifier):
    """`C` is the kernel's variance."""

    def _intercept(self, y: np.ndarray) -> np.ndarray:
        return 2 * class_shares(y) - 1

    def _labelled_loss(self, scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
        signs = 2 * one_hot(y, scores.shape[1]) - 1
        z = (signs * scores - EDGE) / NOISE
        return -log_ndtr(z).sum(), -signs * _hazard(z) / NOISE

    def _unlabelled_loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        return on_leading_margin(_outside_null_category, scores)

    def _train(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        super()._train(X, y, rng)
        X, signs = X[y >= 0].astype(np.float64), 2 * one_hot(y[y >= 0]) - 1
        z = (signs * (X @ self.weights_ + self.intercept_) - EDGE) / NOISE
        curvature = (_hazard(z) * (z + _hazard(z))).mean(axis=1) / NOISE**2
        precision = np.eye(X.shape[1]) / self.C + (X.T * curvature) @ X
        self.covariance_ = linalg.inv(precision).astype(np.float32)

    def _score(self, X: np.ndarray) -> np.ndarray:
        mean = X @ self.weights_ + self.intercept_
        spread = np.sqrt(NOISE**2 + np.einsum("ij,ij->i", X @ self.covariance_, X))[:, None]
        # The odds of lying above the null category against below it.
        odds = log_ndtr((mean - EDGE) / spread) - log_ndtr((-mean - EDGE) / spread)
        return np.exp(odds - odds.max(axis=1, keepdims=True))


def _outside_null_category(margins: np.ndarray) -> tuple[float, np.ndarray]:
    above, below = (margins - EDGE) / NOISE, (-margins - EDGE) / NOISE
    outside = ndtr(above) + ndtr(below)
    return -np.log(outside).sum(), (_bell(below) - _bell(above)) / (NOISE * outside)


def _bell(z: np.ndarray) -> np.ndarray:
    return np.exp(-np.minimum(z**2 / 2, 30)) / float(np.sqrt(2 * np.pi))


def _hazard(z: np.ndarray) -> np.ndarray:
    """The slope of log Phi(z)."""
    return np.exp(np.maximum(-(z**2) / 2 - log_ndtr(z), -30)) / float(np.sqrt(2 * np.pi))
