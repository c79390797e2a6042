"""Laplacian regularised least squares (Belkin, Niyogi and Sindhwani 2006; survey 6.3.1).

Kernel least squares with a second penalty, on how much the function changes along the graph's
edges. Unlike a graph method, it is defined everywhere.

Assumes that the classes change slowly along the manifold.
Departure: the kernel is approximated on landmarks, and the model has an intercept. The Laplacian
is squared unless `power=1`.
"""

import numpy as np

from sslcore.inductive.intrinsic.manifold.base import ManifoldRegularizer
from sslcore.inductive.linear import fit_ridge, ridge_probabilities


class LapRLS(ManifoldRegularizer):
    def _train(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        ridge = fit_ridge(X, y)
        return ridge.coef_.T, ridge.intercept_

    def _link(self, scores: np.ndarray) -> np.ndarray:
        return ridge_probabilities(scores)
