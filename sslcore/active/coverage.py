"""Diverse batches: each pick tells the most about what earlier picks have left unknown.

Think of the class as a Gaussian process over the points. An answer lowers its variance at similar
points by an amount that does not depend on the answer, so a whole batch can be planned at once.
"""

import numpy as np
from scipy import linalg

from sslcore.learner.kernels import matern

_GAMMA = 1.5
_NOISE = 0.2


def cover(
    points: np.ndarray, matter: np.ndarray, appeal: np.ndarray, taken: np.ndarray, count: int
) -> np.ndarray:
    """The first `count` rows of `points`, in greedy order. Their total variance should be about 1.

    A pick's gain is its `appeal` times the variance that it removes, summed over all points by
    how much they `matter`. The rows of `taken` count as picked already.
    """
    covariance = matern(points, points, _GAMMA)
    if len(taken):
        gram = matern(taken, taken, _GAMMA)
        gram[np.diag_indices_from(gram)] += _NOISE
        root = linalg.cholesky(gram, lower=True)
        known = linalg.solve_triangular(root, matern(taken, points, _GAMMA), lower=True)
        covariance -= known.T @ known
    matter = (matter / matter.max()).astype(np.float32)
    variance = covariance.diagonal() + _NOISE
    reach = covariance**2 @ matter
    # The covariance after some picks is `covariance - removed.T @ removed`, which is never formed.
    removed = np.zeros((count, len(points)), np.float32)
    picks = np.zeros(count, np.int64)
    for step in range(count):
        gains = appeal * np.maximum(reach, 1e-12) / variance
        gains[picks[:step]] = -1
        pick = picks[step] = gains.argmax()
        earlier = removed[:step]
        change = removed[step] = (covariance[pick] - earlier[:, pick] @ earlier) / variance[
            pick
        ] ** 0.5
        weighted = matter * change
        shared = covariance @ weighted - earlier @ weighted @ earlier
        reach += change * (change * (change @ weighted) - 2 * shared)
        variance -= change**2
    return picks
