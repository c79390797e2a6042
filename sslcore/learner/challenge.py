"""Whose turn it is among the methods outside the blend, and whether one would improve it.

A challenger is fitted without the latest answers and then predicts them. The record has what the
blend predicted for the same items before they were answered, so the two are compared like for like.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from sslcore import catalog
from sslcore.learner.lesson import Lesson
from sslcore.learner.members import ALWAYS
from sslcore.learner.methods import fit_method
from sslcore.learner.record import BLEND, Record
from sslcore.pool import Pool

WITHHELD = 0.2
FEWEST_ANSWERS = 30
# In nats. A method that knows nothing new gains this much in about one trial in 140.
GAIN_TO_JOIN = 3.0
# Once all have had a turn, a method gets another when the labels have grown by this factor.
AGAIN = 3


@dataclass(frozen=True)
class Verdict:
    answers: int
    accuracy: float
    blend_accuracy: float
    baseline_accuracy: float | None
    gain: float
    """How much likelier those answers are, in nats, with the challenger added to the blend."""

    @property
    def earned(self) -> bool:
        return self.gain >= GAIN_TO_JOIN


def turns(*, deep: bool) -> list[list[str]]:
    """The challengers in laps: one of every family, then the next of every family, and so on."""
    laps: dict[int, list[str]] = {}
    place: Counter[str] = Counter()
    for method in catalog.METHODS.values():
        if method.deep == deep and method.name not in ALWAYS:
            laps.setdefault(place[method.family], []).append(method.name)
            place[method.family] += 1
    return list(laps.values())


def next_challenger(tried: Mapping[str, int], labels: int, *, deep: bool) -> str | None:
    """`tried` has the number of labels at each method's last turn."""
    waiting = [name for lap in turns(deep=deep) for name in lap]
    name = min(waiting, key=lambda name: tried.get(name, 0), default=None)
    return name if name and AGAIN * tried.get(name, 0) <= labels else None


def withheld_rows(record: Record, labels: np.ndarray) -> np.ndarray:
    """The record's rows to test on. There are none until enough labels would be left to learn."""
    rows = record.latest(labels, WITHHELD, FEWEST_ANSWERS)
    left = np.delete(labels, record.items[rows])
    left = left[left >= 0]
    return rows if len(left) >= len(rows) and len(np.unique(left)) > 1 else rows[:0]


def challenge(
    name: str, pool: Pool, labels: np.ndarray, record: Record, baseline: str, **settings: Any
) -> Verdict:
    """`baseline` is the name of the supervised member. `settings` are those of `fit_method`."""
    rows = withheld_rows(record, labels)
    items, earlier = record.items[rows], labels.copy()
    answers, earlier[items] = labels[items], -1
    blend = record.scores[BLEND][rows].astype(float)
    lesson, seen = Lesson.of(pool, earlier, blend.shape[1], seed=0)
    known = fit_method(name, lesson, **settings)(pool.views[items])
    scores = np.tile(known.min(axis=1, keepdims=True), (1, len(seen))).astype(float)
    scores[:, seen] = known

    def accuracy(forecasts: np.ndarray) -> float:
        return float(np.mean(np.nan_to_num(forecasts, nan=-np.inf).argmax(axis=1) == answers))

    rival = record.scores[baseline][rows] if baseline in record.scores else None
    # How common each class is among hard items is known to both sides, so it earns no place.
    common = np.log(np.bincount(answers, minlength=len(seen)) + 1) + 0 * blend
    return Verdict(
        answers=len(answers),
        accuracy=accuracy(scores),
        blend_accuracy=accuracy(blend),
        baseline_accuracy=None if rival is None else accuracy(rival),
        gain=_likelihood([blend, common, scores], answers) - _likelihood([blend, common], answers),
    )


def _likelihood(members: list[np.ndarray], answers: np.ndarray) -> float:
    """The log-likelihood of the answers under the best weighting of these members."""
    stack, rows = np.stack(members), np.arange(len(answers))

    def loss(weights: np.ndarray) -> float:
        return -log_softmax(np.tensordot(weights, stack, 1), axis=1)[rows, answers].sum()

    return -minimize(loss, np.eye(len(stack))[0], bounds=[(0, 5)] * len(stack)).fun
