"""Harmonic functions, or Laplace learning (Zhu, Ghahramani and Lafferty 2003; survey 7.2.3).

Labelled rows are fixed and every other row is its neighbours' weighted average, which is the
mean of a Gaussian random field. Class-mass normalisation then scales each class to its prior
share, because with few labels the raw function is nearly level and one class takes everything.

Assumes that neighbours in the graph share a class, and that every label is right.
Departure: by default each class is given its prior's variance as well as its mass. A nearly level
function differs less from row to row than the classes' shares do, so with the paper's scaling
alone (`class_spread=False`) the class with the most labels still takes most rows. A given
`class_prior` is then enforced on sharpened scores, by scaling the masses again and again.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from sslcore.arrays import normalize_rows
from sslcore.base import class_shares, one_hot
from sslcore.graphs.solvers import solve_clamped
from sslcore.inductive.linear import log_probabilities
from sslcore.transductive.base import GraphClassifier

SHARPNESS = 10


class HarmonicFunction(GraphClassifier):
    """`class_prior` holds the classes' true shares, and the result keeps to them.

    Without it, the labels' shares are only a hint. `class_mass=False` gives the raw function.
    """

    def __init__(
        self,
        *,
        class_mass: bool = True,
        class_spread: bool = True,
        class_prior: ArrayLike | None = None,
        n_neighbors: int = 6,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.class_mass = class_mass
        self.class_spread = class_spread
        self.class_prior = class_prior

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        # Measured from the uniform distribution, rows that no label reaches stay exactly 0.
        uniform = np.float32(1 / len(self.classes_))
        offsets = self._interpolate(W, (one_hot(y) - uniform) * (y >= 0)[:, None], y >= 0)
        scores = offsets + uniform
        inferred, prior = (y < 0) & offsets.any(axis=1), class_shares(y, self.class_prior)
        if self.class_mass and inferred.any():
            scores[inferred] = self._normalize(scores[inferred], prior)
        return scores

    def _normalize(self, scores: np.ndarray, prior: np.ndarray) -> np.ndarray:
        if not self.class_spread:
            return normalize_class_mass(scores, prior)
        scores = normalize_mass_and_spread(scores, prior)
        return scores if self.class_prior is None else keep_to_shares(scores, prior)

    def _interpolate(
        self, W: sparse.csr_matrix, values: np.ndarray, labelled: np.ndarray
    ) -> np.ndarray:
        """Fill in the unlabelled rows of `values`. The method's variants override this."""
        return solve_clamped(W, values, labelled)


def normalize_class_mass(scores: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Scale each column to sum to its class's prior, and then each row to sum to 1."""
    # A class with next to no mass has only rounding errors, which must not be blown up.
    floor = 0.01 * prior * len(scores)
    return normalize_rows(scores * (prior / np.maximum(scores.sum(axis=0), floor)))


def normalize_mass_and_spread(
    scores: np.ndarray, prior: np.ndarray, sample: np.ndarray | None = None
) -> np.ndarray:
    """Give each column the mean and variance of a 0-or-1 column with its class's prior share.

    The columns' own mean and variance are measured on `sample`, by default on `scores`.
    """
    sample = (scores if sample is None else sample).astype(np.float64)
    mean, spread = sample.mean(axis=0), sample.std(axis=0)
    # Where rows are alike, or a class reaches none, differences are only rounding errors.
    if mean.max() > 0.999 or spread.max() < 1e-6:
        return scores
    standard = (scores - mean) / np.maximum(spread, 0.03 * spread.max())
    return prior + standard * np.sqrt(prior * (1 - prior))


def keep_to_shares(scores: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Nearly hard labels, scaled by Sinkhorn's iteration until each class has its share."""
    sharp, weights = np.exp(log_probabilities(SHARPNESS * scores)), np.ones(len(prior))
    for _ in range(30):
        weights = prior * len(sharp) / (1 / (sharp @ weights) @ sharp)
    return normalize_rows(sharp * weights)
