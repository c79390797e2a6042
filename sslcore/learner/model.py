"""A round's result: the candidate's and the baseline's probabilities, and the leaderboard."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from sslcore.learner.blend import Blend
from sslcore.learner.lesson import Scorer
from sslcore.learner.record import BLEND
from sslcore.pool import Views


@dataclass(frozen=True)
class Standing:
    """`accuracy` is on `answers` answers that came after the fit. Most are hard ones."""

    name: str
    supervised: bool
    accuracy: float | None
    answers: int
    weight: float
    seconds: float
    error: str


class Predictor:
    """Probabilities for all classes: a blend for those with answers, and a share for the rest.

    A class without an answer gets what its name suggests, or an equal share. That shrinks the
    more often it should have been the answer by now.
    """

    def __init__(
        self, blend: Blend | None, names: Scorer | None, seen: np.ndarray, answered: Views
    ) -> None:
        self.blend, self.names, self.seen = blend, names, seen
        overdue = self._expected(answered).sum(axis=0)
        self.keeps = np.where(seen, 1, 1 / (1 + (overdue / 2) ** 2)).astype(np.float32)

    def __call__(self, scores: Mapping[str, np.ndarray], views: Views) -> np.ndarray:
        if self.blend and self.seen.all():
            return self.blend(scores)
        proba = self._expected(views) * self.keeps
        if not self.blend:
            return proba / proba.sum(axis=1, keepdims=True)
        unseen = proba[:, ~self.seen].sum(axis=1, keepdims=True)
        proba[:, self.seen] = self.blend(scores) * np.maximum(0, 1 - unseen)
        return proba

    @property
    def weights(self) -> Mapping[str, float]:
        return self.blend.weights if self.blend else {}

    def _expected(self, views: Views) -> np.ndarray:
        if self.names is None:
            return np.full((len(views), len(self.seen)), 1 / len(self.seen), np.float32)
        return softmax(self.names(views), axis=1)


@dataclass(frozen=True)
class Model:
    proba: np.ndarray
    baseline_proba: np.ndarray
    method: str  # The one asked for, or "supervised" where that one has no fit.
    baseline: str
    leaderboard: list[Standing]
    labels: np.ndarray  # Those it was fitted to.
    scores: Mapping[str, np.ndarray]  # Each member's, for the pool and the classes with answers.
    scorers: Mapping[str, Scorer]
    candidate: Predictor

    @property
    def names(self) -> Scorer | None:
        """Log-odds for every class from the classes' names, if the candidate uses them."""
        return self.candidate.names

    def awaits(self, method: str) -> bool:
        """Whether `method` has yet to be fitted outside the round."""
        tried = {standing.name for standing in self.leaderboard}
        return bool(self.scores) and method != self.method and method not in tried

    def predict(self, views: Views) -> np.ndarray:
        """The candidate's probabilities for rows from `Pool.transform`."""
        if not len(views):
            return self.proba[:0]
        scores = {name: self.scorers[name](views) for name in self.candidate.weights}
        return self.candidate(scores, views)

    def votes(self) -> np.ndarray:
        """Members x items: the class that each member finds most likely."""
        classes = np.flatnonzero(self.candidate.seen)
        votes = [classes[scores.argmax(axis=1)] for scores in self.scores.values()]
        return np.array(votes or [self.proba.argmax(axis=1)])

    def forecasts(self, items: np.ndarray) -> dict[str, np.ndarray]:
        """Everyone's scores for `items`, NaN for classes that they did not know."""
        forecasts = {BLEND: np.log(self.proba[items] + 1e-9)}
        for name, scores in self.scores.items():
            rows = forecasts[name] = np.full_like(forecasts[BLEND], np.nan)
            rows[:, self.candidate.seen] = scores[items] - scores[items].max(axis=1)[:, None]
        return forecasts
