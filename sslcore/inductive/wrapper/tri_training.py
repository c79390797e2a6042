"""Tri-training (Zhou and Li 2005; survey 4.2.2).

Three learners start from different bootstrap samples. Where two agree on a row they teach the
third, as long as the number of such rows outweighs the noise that their error rate implies.

Assumes that the learners differ enough for agreement to mean something.
Departure: bootstraps keep every class, and the final vote averages probabilities.
"""

import math

import numpy as np

from sslcore.arrays import Matrix
from sslcore.inductive.wrapper.base import Wrapper, bootstrap, predict


class TriTraining(Wrapper):
    def _train(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> None:
        samples = [bootstrap(y, rng) for _ in range(3)]
        self.estimators_ = [self._learner(rng).fit(X[rows], y[rows]) for rows in samples]
        errors, sizes = [0.5] * 3, [0] * 3
        for _ in range(self.max_iter):
            votes = [predict(learner, X) for learner in self.estimators_]
            before = list(errors)
            for i, learner in enumerate(self.estimators_):
                guesses, agreed = votes[i - 1], votes[i - 1] == votes[i - 2]
                checked = agreed & (y >= 0)
                error = float(np.mean(guesses[checked] != y[checked])) if checked.any() else 1.0
                offered = rng.permutation(np.flatnonzero(agreed & (y < 0)))
                size = lesson_size(len(offered), error, sizes[i], errors[i])
                if size:
                    rows = np.concatenate([np.flatnonzero(y >= 0), offered[:size]])
                    learner.fit(X[rows], np.where(y >= 0, y, guesses)[rows])
                    errors[i], sizes[i] = error, size
            if errors == before:
                break

    def _score(self, X: Matrix) -> np.ndarray:
        return np.mean([learner.predict_proba(X) for learner in self.estimators_], axis=0)


def lesson_size(offered: int, error: float, last_size: int, last_error: float) -> int:
    """How many offered rows to learn from: more than last time, yet with fewer wrong; else 0."""
    if error >= last_error:
        return 0
    last_size = last_size or math.floor(error / (last_error - error) + 1)
    size = min(offered, math.ceil(last_error * last_size / error - 1)) if error else offered
    return size if size > last_size else 0
