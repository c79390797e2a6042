"""Harmonic functions, or Laplace learning (Zhu, Ghahramani and Lafferty 2003; survey 7.2.3).

Labelled rows are fixed and every other row is its neighbours' weighted average, which is the
mean of a Gaussian random field. Class-mass normalisation then scales each class to its prior
share, because with few labels the raw function is nearly level and one class takes everything.

Assumes that neighbours in the graph share a class, and that every label is right.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from sslcore.arrays import normalize_rows
from sslcore.base import class_shares, one_hot
from sslcore.graphs.solvers import solve_clamped
from sslcore.transductive.base import GraphClassifier


class HarmonicFunction(GraphClassifier):
    """`class_prior` holds the classes' true shares; by default, those of the labels."""

    def __init__(
        self,
        *,
        class_mass: bool = True,
        class_prior: ArrayLike | None = None,
        n_neighbors: int = 6,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.class_mass = class_mass
        self.class_prior = class_prior

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        # Measured from the uniform distribution, rows that no label reaches stay exactly 0.
        uniform = np.float32(1 / len(self.classes_))
        offsets = self._interpolate(W, (one_hot(y) - uniform) * (y >= 0)[:, None], y >= 0)
        scores = offsets + uniform
        if self.class_mass:
            inferred = (y < 0) & offsets.any(axis=1)
            prior = class_shares(y, self.class_prior)
            scores[inferred] = normalize_class_mass(scores[inferred], prior)
        return scores

    def _interpolate(
        self, W: sparse.csr_matrix, values: np.ndarray, labelled: np.ndarray
    ) -> np.ndarray:
        """Fill in the unlabelled rows of `values`. The method's variants override this."""
        return solve_clamped(W, values, labelled)


def normalize_class_mass(scores: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Scale each column to sum to its class's prior, and then each row to sum to 1."""
    # A class with next to no mass has only rounding errors, which must not be blown up.
    floor = 0.01 * prior * max(len(scores), 1)
    return normalize_rows(scores * (prior / np.maximum(scores.sum(axis=0), floor)))
