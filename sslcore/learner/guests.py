"""Methods too slow for every round. They are fitted beside the rounds, which borrow the fit."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from sslcore.learner.lesson import Lesson, Scorer
from sslcore.learner.members import Member
from sslcore.learner.methods import fit_method
from sslcore.pool import Pool, Views
from sslcore.state import seen_classes

PRIOR = 0.7
# A fit is renewed once the labels have changed by this share.
STALE = 0.1


@dataclass(frozen=True)
class Guest:
    name: str
    scorer: Scorer | None
    """None if the fit failed."""
    scores: np.ndarray
    """For the pool as it was then."""
    labels: np.ndarray
    seen: np.ndarray
    space: tuple[bool, int]
    error: str = ""

    def suits(self, pool: Pool, seen: np.ndarray) -> bool:
        same = self.space == pool.space and len(self.labels) <= len(pool)
        return same and np.array_equal(self.seen, seen)

    def is_stale(self, labels: np.ndarray) -> bool:
        then = np.r_[self.labels, np.full(len(labels) - len(self.labels), -1)]
        return bool(np.sum(labels != then) > STALE * np.sum(then >= 0))

    def member(self) -> Member:
        return Member(self.name, self._borrow, PRIOR, guest=True, portable=False)

    def _borrow(self, lesson: Lesson) -> Scorer:
        if self.scorer is None:
            raise RuntimeError(self.error)
        pool, scores, old = lesson.pool, self.scores, len(self.scores)
        if len(pool) > old:  # To this fit they are new rows, which sit among the earlier ones.
            later = replace(pool.views[old:], links=sparse.csr_array(pool.graph[old:]))
            scores = np.vstack([scores, self.scorer(later)])
        return _Remembering(self.scorer, pool.views.dense, scores)


@dataclass(frozen=True)
class _Remembering:
    """Does not score the pool again."""

    scorer: Scorer
    pool: np.ndarray
    scores: np.ndarray

    def __call__(self, views: Views) -> np.ndarray:
        return self.scores if views.dense is self.pool else self.scorer(views)


def fit_guest(name: str, pool: Pool, labels: np.ndarray, classes: int, **settings: Any) -> Guest:
    """`settings` are those of `fit_method`."""
    lesson, seen = Lesson.of(pool, labels, classes, seed=0)
    scorer = fit_method(name, lesson, **settings)
    return Guest(name, scorer, scorer(pool.views), labels, seen, pool.space)


def failed_guest(name: str, pool: Pool, labels: np.ndarray, classes: int, error: str) -> Guest:
    """Stands for a fit that failed, so that rounds go on without it and say why."""
    return Guest(name, None, np.empty(0), labels, seen_classes(labels, classes), pool.space, error)
