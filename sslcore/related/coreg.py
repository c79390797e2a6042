"""COREG, co-training for regression (Zhou and Li 2005; survey 8.1).

Two nearest-neighbour regressors with different Minkowski distances teach each other. Each hands
over the pool row whose predicted target would most lower the error on its labelled neighbours.

Assumes that the target is smooth. Needs dense rows.
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from sslcore.related.base import SemiSupervisedRegressor


class CoReg(SemiSupervisedRegressor):
    """`powers` are the orders of the two distances."""

    def __init__(
        self,
        *,
        n_neighbors: int = 3,
        powers: tuple[float, float] = (2, 5),
        pool_size: int = 100,
        max_iter: int = 100,
        random_state: int | None = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.powers = powers
        self.pool_size = pool_size
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, targets = self._validate(X, y, False)
        rng, known = np.random.default_rng(self.random_state), ~np.isnan(targets)
        k, waiting = min(self.n_neighbors, known.sum()), ~known
        self.regressors_ = [
            NeighborRegressor(rows[known], targets[known], k, p) for p in self.powers
        ]
        for _ in range(self.max_iter):
            lessons, open_rows = [], np.flatnonzero(waiting)
            pool = rng.choice(open_rows, min(self.pool_size, len(open_rows)), replace=False)
            for teacher, student in (self.regressors_, self.regressors_[::-1]):
                pool = pool[waiting[pool]]
                guesses, gains = teacher.gains(rows[pool])
                if gains.max(initial=0) > 0:
                    best = gains.argmax()
                    lessons.append((student, rows[pool[best]], guesses[best]))
                    waiting[pool[best]] = False
            for student, row, target in lessons:
                student.add(row, target)
            if not lessons:
                break
        self.transduction_ = np.where(known, targets, self._mean_guess(rows))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._mean_guess(self._validate_new(X, False))

    def _mean_guess(self, X: np.ndarray) -> np.ndarray:
        return np.mean([r.y[r.neighbors(X)[1]].mean(axis=1) for r in self.regressors_], axis=0)


class NeighborRegressor:
    """The mean target of the k nearest rows, under the Minkowski distance of order p."""

    def __init__(self, X: np.ndarray, y: np.ndarray, k: int, p: float) -> None:
        self.tree, self.y, self.k, self.p = KDTree(X), y, k, p

    def add(self, row: np.ndarray, target: float) -> None:
        self.tree, self.y = KDTree(np.vstack([self.tree.data, row])), np.append(self.y, target)

    def neighbors(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.tree.query(X, np.arange(1, self.k + 1), p=self.p)

    def gains(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's guess, and how much adding it would lower its neighbours' squared error.

        No refit is needed: a new row changes a neighbour's prediction only by replacing that
        neighbour's own k-th nearest.
        """
        distances, near = self.neighbors(X)
        guesses = self.y[near].mean(axis=1)
        touched, position = np.unique(near, return_inverse=True)
        reach, theirs = self.neighbors(self.tree.data[touched])
        residuals = (self.y[touched] - self.y[theirs].mean(axis=1))[position]
        swap = (guesses[:, None] - self.y[theirs[:, -1]][position]) / self.k
        after = residuals - swap * (distances < reach[:, -1][position])
        return guesses, (residuals**2 - after**2).sum(axis=1)
