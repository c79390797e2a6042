"""A round's result: the candidate's and the baseline's probabilities, and the leaderboard."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from sslcore.learner.blend import mix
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


@dataclass(frozen=True)
class Blend:
    """Turns members' scores for the classes that have answers into probabilities for all."""

    weights: Mapping[str, float]
    seen: np.ndarray  # One flag a class.
    doubt: np.ndarray  # For each class, how much of its expected share it keeps while unseen.

    def __call__(self, scores: Mapping[str, np.ndarray], expected: np.ndarray) -> np.ndarray:
        if not self.weights:
            proba = expected * np.where(self.seen, 1, self.doubt)
            return (proba / proba.sum(axis=1, keepdims=True)).astype(np.float32)
        among_seen = softmax(mix(scores, self.weights), axis=1)
        if self.seen.all():
            return among_seen
        proba = (expected * np.where(self.seen, 0, self.doubt)).astype(np.float32)
        proba[:, self.seen] = among_seen * np.maximum(0, 1 - proba.sum(axis=1, keepdims=True))
        return proba


@dataclass(frozen=True)
class Model:
    proba: np.ndarray
    baseline_proba: np.ndarray
    baseline: str
    leaderboard: list[Standing]
    labels: np.ndarray  # Those it was fitted to.
    scores: Mapping[str, np.ndarray]  # Each member's, for the pool and the classes with answers.
    scorers: Mapping[str, Scorer]
    blend: Blend
    names: Scorer | None

    def predict(self, views: Views) -> np.ndarray:
        """The candidate's probabilities for rows from `Pool.transform`."""
        if not len(views):
            return self.proba[:0]
        scores = {name: self.scorers[name](views) for name in self.blend.weights}
        return self.blend(scores, expected(self.names, views, len(self.blend.seen)))

    def votes(self) -> np.ndarray:
        """Members x items: the class that each member finds most likely."""
        classes = np.flatnonzero(self.blend.seen)
        votes = [classes[scores.argmax(axis=1)] for scores in self.scores.values()]
        return np.array(votes or [self.proba.argmax(axis=1)])

    def forecasts(self, items: np.ndarray) -> dict[str, np.ndarray]:
        """Everyone's scores for `items`, NaN for classes that they did not know."""
        forecasts = {BLEND: np.log(self.proba[items] + 1e-9)}
        for name, scores in self.scores.items():
            forecasts[name] = np.full_like(forecasts[BLEND], np.nan)
            forecasts[name][:, self.blend.seen] = scores[items] - scores[items].max(axis=1)[:, None]
        return forecasts


def expected(names: Scorer | None, views: Views, classes: int) -> np.ndarray:
    """Probabilities that need no answer: by the classes' names, or else uniform."""
    if names is None:
        return np.broadcast_to(np.float32(1 / classes), (len(views), classes))
    return softmax(names(views), axis=1)
