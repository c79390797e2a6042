"""Kernel ridge regression on one-hot answers: all classes in one solve, tuned by leave-one-out."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import linalg

from sslcore.arrays import in_blocks
from sslcore.base import one_hot
from sslcore.learner.lesson import Lesson, Scorer
from sslcore.pool import Views

EXACT_ROWS = 4000
MAX_ROWS = 16_000
CENTRES = 2000
TUNING_ROWS = 300
WORDS, FEW_WORDS = 0.3, 0.05
RIDGES = (0.03, 0.1, 0.3, 1.0)


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    squared = a @ (-2 * b.T)
    squared += np.einsum("ij,ij->i", a, a)[:, None]
    squared += np.einsum("ij,ij->i", b, b)
    return np.maximum(squared, 0, out=squared)


def matern(a: np.ndarray, b: np.ndarray, gamma: float) -> np.ndarray:
    """(1 + r) exp(-r) with r = gamma x distance. It forgives a wrong gamma better than RBF."""
    values = squared_distances(a, b)
    np.sqrt(values, out=values)
    values *= -gamma
    decay = np.exp(values)
    np.subtract(1, values, out=values)
    values *= decay
    return values


@dataclass(frozen=True)
class Kernel:
    """Matérn on one view, after `axes` if given, plus `words` times the word counts' cosine."""

    view: str
    gamma: float
    words: float = 0.0
    axes: np.ndarray | None = None

    def points(self, rows: Views) -> np.ndarray:
        points = getattr(rows, self.view)
        return points if self.axes is None else points @ self.axes

    def __call__(self, a: Views, b: Views) -> np.ndarray:
        values = matern(self.points(a), self.points(b), self.gamma)
        if self.words and a.words is not None and b.words is not None:
            values += self.words * (a.words @ b.words.T).toarray()
        return values

    def scorer(self, centres: Views, alpha: np.ndarray) -> Scorer:
        """Scores from coefficients fitted to `targets`, brought to the scale of log-odds."""
        alpha = ((2.5 + 2.2 * np.log(alpha.shape[1])) * alpha).astype(np.float32)
        by_word = None
        if self.words and centres.words is not None:
            by_word = centres.words.T @ (self.words * alpha)
        return partial(self._scores, self.points(centres), alpha, by_word)

    def _scores(
        self, centres: np.ndarray, alpha: np.ndarray, by_word: np.ndarray | None, views: Views
    ) -> np.ndarray:
        scores = in_blocks(
            lambda rows: matern(rows, centres, self.gamma) @ alpha, self.points(views), 256
        )
        return scores if by_word is None else scores + views.words @ by_word


def targets(answers: np.ndarray, classes: int) -> np.ndarray:
    return one_hot(answers, classes) - 1 / classes


def solve_ridge(gram: np.ndarray, values: np.ndarray, ridge: float) -> np.ndarray:
    return linalg.cho_solve((_cholesky(gram, ridge), True), values, check_finite=False)


def _cholesky(gram: np.ndarray, ridge: float) -> np.ndarray:
    gram[np.diag_indices_from(gram)] += ridge
    return linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)


def fit_on_centres(
    kernel: Kernel,
    centres: Views,
    rows: Views,
    values: np.ndarray,
    weights: np.ndarray,
    ridge: float,
) -> Scorer:
    """Weighted ridge regression on all `rows`, by a function of the `centres` alone (Nyström)."""
    root = _cholesky(kernel(centres, centres), 0.01)
    scale = np.sqrt(weights, dtype=np.float32)[:, None]
    across = in_blocks(lambda block: kernel(block, centres), rows, 1024) * scale
    features = linalg.solve_triangular(root, across.T, lower=True, check_finite=False)
    fitted = solve_ridge(features @ features.T, features @ (values * scale), ridge)
    return kernel.scorer(centres, linalg.solve_triangular(root, fitted, lower=True, trans="T"))


def leave_one_out(gram: np.ndarray, values: np.ndarray) -> tuple[float, float]:
    """The least mean squared error on left-out rows, and the one of RIDGES that gives it."""
    spectrum, vectors = linalg.eigh(gram, driver="evd")
    turned, trials = vectors.T @ values, []
    for ridge in RIDGES:
        inverse = 1 / (spectrum + ridge)
        errors = vectors @ (inverse[:, None] * turned) / (vectors**2 @ inverse)[:, None]
        trials.append((float(np.mean(errors**2)), ridge))
    return min(trials)


def tuned_ridge(lesson: Lesson, kernels: Iterable[Kernel]) -> Scorer:
    rows, answers = lesson.at_most(TUNING_ROWS)
    values = targets(answers, lesson.classes)
    trials = [(leave_one_out(kernel(rows, rows), values), kernel) for kernel in kernels]
    (_, ridge), kernel = min(trials, key=lambda trial: trial[0])
    rows, answers = lesson.at_most(MAX_ROWS)
    values = targets(answers, lesson.classes)
    if len(rows) <= EXACT_ROWS:
        return kernel.scorer(rows, solve_ridge(kernel(rows, rows), values, ridge))
    centres = lesson.at_most(CENTRES)[0]
    return fit_on_centres(kernel, centres, rows, values, np.ones(len(rows)), ridge)
