"""Gaussian-kernel least squares, the supervised stage after feature extraction."""

import numpy as np

from sslcore.arrays import Matrix
from sslcore.inductive.linear import fit_ridge, ridge_probabilities
from sslcore.inductive.transforms import KernelFeatures


class KernelRidgeClassifier:
    """Labelled rows are their own landmarks, so it is exact up to 1,000 labels."""

    def __init__(self, X: Matrix, y: np.ndarray, seed: int | None) -> None:
        self.kernel = KernelFeatures(random_state=seed)
        self.ridge = fit_ridge(self.kernel.fit_transform(X), y)

    def predict_proba(self, X: Matrix) -> np.ndarray:
        return ridge_probabilities(self.kernel.apply(X, self.ridge.coef_.T) + self.ridge.intercept_)
