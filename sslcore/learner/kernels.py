"""Kernel ridge regression on one-hot answers: all classes in one solve, tuned by leave-one-out."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from sslcore.arrays import in_blocks
from sslcore.base import one_hot
from sslcore.features.projection import sample_rows
from sslcore.learner.lesson import Lesson
from sslcore.pool import Views

MAX_CENTRES = 2500
_TUNING_ROWS = 400
_RIDGES = (0.03, 0.1, 0.3, 1.0)


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squared = a @ (-2 * b.T)
    squared += np.einsum("ij,ij->i", a, a)[:, None]
    squared += np.einsum("ij,ij->i", b, b)
    return np.maximum(squared, 0, out=squared)


@dataclass(frozen=True)
class Kernel:
    """exp(-gamma distance^2) on one view, plus `words` times the cosine of the word counts."""

    view: str
    gamma: float
    words: float = 0.0

    def radial(self, a: Views, b: Views) -> np.ndarray:
        values = squared_distances(getattr(a, self.view), getattr(b, self.view))
        values *= -self.gamma
        return np.exp(values, out=values)

    def __call__(self, a: Views, b: Views) -> np.ndarray:
        values = self.radial(a, b)
        if self.words and a.words is not None and b.words is not None:
            values += self.words * (a.words @ b.words.T).toarray()
        return values


class Ridge:
    """Exact up to MAX_CENTRES rows; beyond, all rows are fitted with that many as centres."""

    def __init__(self, kernel: Kernel, ridge: float, lesson: Lesson) -> None:
        rows, targets = lesson.rows, one_hot(lesson.answers, lesson.classes) - 1 / lesson.classes
        self.kernel = kernel
        self.centres = rows[sample_rows(len(rows), MAX_CENTRES, lesson.rng())]
        system = kernel(self.centres, self.centres)
        if len(rows) > MAX_CENTRES:
            across = kernel(rows, self.centres)
            system = ridge * system.astype(float) + across.T.astype(float) @ across
            targets, ridge = across.T.astype(float) @ targets, 1e-3
        system[np.diag_indices_from(system)] += ridge
        self.alpha = linalg.cho_solve(linalg.cho_factor(system), targets).astype(np.float32)
        self.alpha *= sharpness(lesson.classes)
        words = self.centres.words
        self.by_word = (
            words.T @ (kernel.words * self.alpha) if kernel.words and words is not None else None
        )

    def __call__(self, views: Views) -> np.ndarray:
        scores = in_blocks(
            lambda rows: self.kernel.radial(rows, self.centres) @ self.alpha, views, 1024
        )
        return scores if self.by_word is None else scores + views.words @ self.by_word


def sharpness(classes: int) -> float:
    """What turns regressed one-hot targets into log-odds, roughly."""
    return 2.5 + 2.2 * float(np.log(classes))


def tuned_ridge(lesson: Lesson, kernels: Iterable[Kernel]) -> Ridge:
    chosen = sample_rows(len(lesson.rows), _TUNING_ROWS, lesson.rng())
    rows = lesson.rows[chosen]
    targets = one_hot(lesson.answers[chosen], lesson.classes) - 1 / lesson.classes
    trials = []
    for kernel in kernels:
        values, vectors = linalg.eigh(kernel(rows, rows), driver="evd")
        turned = vectors.T @ targets
        for ridge in _RIDGES:
            inverse = 1 / (values + ridge)
            left_out = vectors @ (inverse[:, None] * turned) / (vectors**2 @ inverse)[:, None]
            trials.append((np.mean(left_out**2), kernel, ridge))
    _, kernel, ridge = min(trials, key=lambda trial: trial[0])
    return Ridge(kernel, ridge, lesson)
