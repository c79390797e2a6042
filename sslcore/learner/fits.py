"""Fitting one member and scoring the pool with it: the piece of a round that workers can share."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from sslcore.learner.lesson import Lesson, Scorer
from sslcore.learner.members import Member


@dataclass(frozen=True)
class Fit:
    """A scorer with its scores for the pool, or else an error."""

    seconds: float
    scorer: Scorer | None = None
    scores: np.ndarray | None = None
    error: str = ""

    @classmethod
    def failed(cls, error: Exception, seconds: float = 0) -> "Fit":
        """The other members carry the round, and the owner sees why."""
        return cls(seconds, error=str(error) or type(error).__name__)


# One fit for each member, in their order.
Fitter: TypeAlias = Callable[[Sequence[Member], Lesson], list[Fit]]


def fit_member(member: Member, lesson: Lesson) -> Fit:
    started = time.perf_counter()
    try:
        scorer = member.fit(lesson)
        scores = scorer(lesson.pool.views).astype(np.float32, copy=False)
        if not np.isfinite(scores).all():
            raise ArithmeticError("Its predictions are not finite numbers.")
    except Exception as error:
        return Fit.failed(error, time.perf_counter() - started)
    return Fit(time.perf_counter() - started, scorer, scores)


def fit_in_turn(members: Sequence[Member], lesson: Lesson) -> list[Fit]:
    return [fit_member(member, lesson) for member in members]
