"""Learn which directions matter, so that irrelevant columns stop hiding the relevant ones.

Fit kernel ridge, average the outer products of its gradients over the answered rows, stretch the
space by that matrix and repeat. With few answers the matrix is noisy, so it is pulled toward its
diagonal and toward the plain distance.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from sslcore.learner.kernels import (
    WORDS,
    Kernel,
    matern,
    solve_ridge,
    squared_distances,
    targets,
    tuned_ridge,
)
from sslcore.learner.lesson import Lesson, Scorer
from sslcore.pool import Neighbourhood, Views

_NEIGHBOURS = 8
_ROWS = 1000
_PROBES = 400
_OUTPUTS = 24
_STEPS = 3
_GAMMA = 1.5
_RIDGE = 0.2
_DIAGONAL = 0.8
_PLAIN = 0.05


def metric_ridge(lesson: Lesson) -> Scorer:
    """Kernel ridge in the learned metric. It sees the answered rows only."""
    axes = learn_axes(lesson)
    return tuned_ridge(lesson, [Kernel("dense", gamma, WORDS, axes) for gamma in (1.0, 2.5)])


def metric_graph(lesson: Lesson) -> Scorer:
    """Kernel ridge on features smoothed over a graph that is built anew in the learned metric."""
    moved = _Resmoothing(lesson.pool.views.dense, learn_axes(lesson), lesson.seed)
    kernels = [Kernel("smooth", gamma, WORDS) for gamma in (1.0, 2.5)]
    return partial(moved.scores, tuned_ridge(replace(lesson, rows=moved(lesson.rows)), kernels))


class _Resmoothing:
    def __init__(self, pool: np.ndarray, axes: np.ndarray, seed: int) -> None:
        self.pool, self.axes = pool, axes
        self.near = Neighbourhood(pool @ axes, _NEIGHBOURS, seed)

    def __call__(self, views: Views) -> Views:
        if views.dense is self.pool:
            return replace(views, smooth=self.near.smooth)
        return replace(views, smooth=self.near.place(views.dense @ self.axes)[0])

    def scores(self, ridge: Scorer, views: Views) -> np.ndarray:
        return ridge(self(views))


def learn_axes(lesson: Lesson) -> np.ndarray:
    """A square matrix to multiply dense rows by."""
    rows, answers = lesson.at_most(_ROWS)
    values = targets(answers, lesson.classes)
    if lesson.classes > _OUTPUTS:  # Random mixtures of classes give the same matrix on average.
        rng = np.random.default_rng(lesson.seed)
        values = values @ rng.standard_normal((lesson.classes, _OUTPUTS), np.float32)
    probes = rows.dense[lesson.sample(len(rows), _PROBES)]
    width = probes.shape[1]
    axes = np.eye(width, dtype=np.float32)
    for _ in range(_STEPS):
        points = rows.dense @ axes
        alpha = solve_ridge(matern(points, points, _GAMMA), values, _RIDGE)
        gradients = _gradients(probes @ axes, points, alpha) @ axes.T
        matrix = (gradients.T @ gradients).astype(float)
        matrix *= width / (np.trace(matrix) + 1e-30)
        matrix = (1 - _DIAGONAL) * matrix + _DIAGONAL * np.diag(np.diag(matrix))
        axes = np.linalg.cholesky((1 - _PLAIN) * matrix + _PLAIN * np.eye(width)).astype(np.float32)
        stretch = (probes @ axes).var(axis=0).sum() / (probes.var(axis=0).sum() + 1e-12)
        axes /= np.sqrt(stretch) or 1
    return axes


def _gradients(probes: np.ndarray, points: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """Of each output at each probe, up to one factor: (probes x outputs) rows."""
    decay = np.exp(-_GAMMA * np.sqrt(squared_distances(probes, points)))
    pulls = decay @ (alpha[:, :, None] * points[:, None]).reshape(len(points), -1)
    pulls = pulls.reshape(len(probes), alpha.shape[1], -1)
    return (pulls - (decay @ alpha)[:, :, None] * probes[:, None]).reshape(-1, points.shape[1])
