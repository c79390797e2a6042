"""EM for a mixture in which every class owns some Gaussian components."""

from dataclasses import dataclass

import numpy as np

from sslcore.base import one_hot
from sslcore.centres import kmeans_centres
from sslcore.inductive.linear import log_probabilities

SHRINKAGE = 0.2


@dataclass
class Mixture:
    """Components are in class order, the same number for each class."""

    n_classes: int
    log_weights: np.ndarray
    means: np.ndarray
    whitening: np.ndarray  # One number if spherical, or else a matrix for each component.

    def log_joint(self, X: np.ndarray) -> np.ndarray:
        """log p(row, component), but for a constant."""
        if self.whitening.ndim == 0:
            squared = (X**2).sum(axis=1)[:, None] - 2 * X @ self.means.T + (self.means**2).sum(1)
            volume = X.shape[1] * np.log(self.whitening)
            return self.log_weights + volume - squared * self.whitening**2 / 2
        white = (
            (X - mean) @ matrix for mean, matrix in zip(self.means, self.whitening, strict=True)
        )
        squared = np.column_stack([np.einsum("ij,ij->i", rows, rows) for rows in white])
        return self.log_weights + np.linalg.slogdet(self.whitening)[1] - squared / 2

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        posterior = np.exp(log_probabilities(self.log_joint(X)))
        return posterior.reshape(len(X), self.n_classes, -1).sum(axis=2)


def fit_mixture(
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    per_class: int,
    covariance: str,
    rng: np.random.Generator,
    max_iter: int,
) -> Mixture:
    """Start from the labelled rows, which may only ever belong to their own class's components."""
    n_classes = y.max() + 1
    starts = [kmeans_centres(X[y == label], per_class, rng) for label in range(n_classes)]
    means = np.vstack([np.resize(centres, (per_class, X.shape[1])) for centres in starts])
    spread = np.float32(X.std() or 1)
    means += 0.01 * spread * rng.standard_normal(means.shape, dtype=np.float32)
    mixture = Mixture(n_classes, np.zeros(len(means), np.float32), means, np.array(3 / spread))
    barred = (y >= 0)[:, None] & (one_hot(y).repeat(per_class, axis=1) == 0)
    counted, previous = (weights * (y >= 0)).astype(np.float32), np.zeros(barred.shape, np.float32)
    for _ in range(max_iter + 1):
        posterior = np.exp(log_probabilities(np.where(barred, -np.inf, mixture.log_joint(X))))
        if np.abs(posterior - previous).sum() < 1e-3 * len(X):
            break
        mixture = _maximize(X, posterior * counted[:, None], n_classes, covariance, spread)
        counted, previous = weights.astype(np.float32), posterior
    return mixture


def _maximize(
    X: np.ndarray, shares: np.ndarray, n_classes: int, covariance: str, spread: np.float32
) -> Mixture:
    sizes, width = shares.sum(axis=0) + 1e-6, X.shape[1]
    means = shares.T @ X / sizes[:, None]
    log_weights = np.log(sizes / sizes.sum())
    scatter = shares.sum(axis=1) @ (X**2).sum(axis=1) - sizes @ (means**2).sum(axis=1)
    # One imaginary row with the pool's spread keeps a single label from having no variance.
    variance = (max(scatter, 0) / width + 0.1 * spread**2) / (sizes.sum() + 1)
    if covariance == "spherical":
        return Mixture(n_classes, log_weights, means, np.array(variance**-0.5))

    matrices = np.empty((len(means), width, width))
    for j, mean in enumerate(means):
        rows = np.flatnonzero(shares[:, j] > 1e-4)
        offsets = X[rows] - mean
        matrices[j] = (offsets.T * shares[rows, j]) @ offsets / sizes[j]
    # A component with few rows for its dimensions leans more on the shared spherical variance.
    pull = np.maximum(SHRINKAGE, width / (width + sizes))[:, None, None]
    factors = np.linalg.cholesky((1 - pull) * matrices + pull * variance * np.eye(width))
    whitening = np.linalg.inv(factors).transpose(0, 2, 1).astype(np.float32)
    return Mixture(n_classes, log_weights, means, whitening)
