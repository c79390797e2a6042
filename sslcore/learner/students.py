"""Members that learn from open items as well, starting from the other members' blend."""

from functools import partial

import numpy as np
from scipy.special import softmax

from sslcore.arrays import in_blocks
from sslcore.learner.kernels import Kernel, fit_on_centres
from sslcore.learner.lesson import Lesson, Scorer, log_odds
from sslcore.pool import Views

_CENTRES = 600
_ANSWER_WEIGHT = 5
# A student has seen its teacher's guesses as if they were true, so it is too sure of itself.
_HUMILITY = 0.7


def self_taught(lesson: Lesson) -> Scorer:
    """Kernel ridge on the sharpened guesses, which moves the boundary to where items are few."""
    rows, proba, answered = lesson.with_guesses(power=3)
    centres = rows[lesson.sample(len(rows), _CENTRES)]
    values = _HUMILITY * (proba - 1 / lesson.classes)
    weights = np.where(answered, _ANSWER_WEIGHT, 1)
    return fit_on_centres(Kernel("dense", 2.0), centres, rows, values, weights, 0.1)


def mixture(lesson: Lesson, width: int, steps: int) -> Scorer:
    """One Gaussian a class on the `width` leading principal components, fitted by EM."""
    rows, proba, answered = lesson.with_guesses(power=2)
    axes = np.linalg.eigh(rows.dense.T @ rows.dense)[1][:, -width:]
    points = rows.dense @ axes
    weights = np.where(answered, max(1, 0.1 * np.sum(~answered) / answered.sum()), 1)
    gaussians = _Gaussians(points, proba, weights.astype(np.float32))
    for _ in range(steps - 1):
        proba = np.where(answered[:, None], proba, gaussians(points))
        gaussians = _Gaussians(points, proba, weights.astype(np.float32))
    return partial(_mixture_scores, gaussians, axes)


def _mixture_scores(gaussians: "_Gaussians", axes: np.ndarray, views: Views) -> np.ndarray:
    return _HUMILITY * log_odds(in_blocks(gaussians, views.dense @ axes), 0.01)


class _Gaussians:
    """Each class's covariance is pulled toward the shared one, and that toward a sphere."""

    def __init__(self, points: np.ndarray, proba: np.ndarray, weights: np.ndarray) -> None:
        shares = proba.T * weights
        masses = shares.sum(axis=1)
        self.means = (shares @ points / masses[:, None])[:, None]
        gaps = points - self.means
        own = (gaps * shares[:, :, None]).mT @ gaps / masses[:, None, None]
        shared = np.average(own, axis=0, weights=masses)
        shared += (0.1 * shared.diagonal().mean() + 1e-6) * np.eye(len(shared))
        self.whiten = np.linalg.inv(np.linalg.cholesky(0.8 * own + 0.2 * shared)).mT
        self.offsets = np.log(proba.mean(axis=0)) + np.linalg.slogdet(self.whiten)[1]

    def __call__(self, points: np.ndarray) -> np.ndarray:
        gaps = (points - self.means) @ self.whiten
        return softmax(self.offsets - np.einsum("cnd,cnd->nc", gaps, gaps) / 2, axis=1)
