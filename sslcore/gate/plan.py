"""When to freeze a batch, and which part of the open items, from the model's scores alone.

Every choice is a pair: how many more answers go to learning first, and how many of the least sure
items stay out of the batch. Learning takes out the least sure items and also shrinks the others'
errors, so an audit starts when more of it would save fewer answers than it costs.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sslcore.gate.calibration import LEVELS, ErrorCurve, level_index
from sslcore.gate.cost import AuditCost
from sslcore.gate.promise import CLASS_SHARE
from sslcore.types import Floats, Mask

# Errors above the floor fall as labels to this power, beyond what asking about them removes.
LEARNING_RATE = 0.6
# Queries go to the doubtful items, so the confident part alone gains more slowly.
CONFIDENT_LEARNING_RATE = 0.3
# How far the root of a batch's error rate strays from the curve, however many answers it rests on.
MISFIT = 0.03
# The chance to pass counts to this power within a budget, where a failure leaves the owner nothing.
CAUTION = 3
# Some of a budget goes to answers that were under way when a batch froze or a duel ended.
USABLE = 0.97
# A budget keeps so many typical audits' worth for its audit, if that keeps this share of the worth.
RESERVE, WORTH_KEEPING = 1.2, 0.5
LONG_SHOT = 0.1
TYPICAL_DUEL = 30
# The whole pool is out of reach when it needs this many times the labels so far.
OUT_OF_REACH = 5


@dataclass(frozen=True)
class OpenItems:
    """The items that a batch may hold, surest first."""

    confidence: NDArray[np.floating]
    rows: NDArray[np.int64]
    disputed: Mask
    lost: NDArray[np.float32]
    """Items x classes: the rows that each class is expected to lose if the item is accepted."""
    lost_before: Floats
    class_sizes: Floats


@dataclass(frozen=True)
class Choice:
    learn: int
    """Answers to spend on learning first; 0 means now."""
    size: int
    """How many of the surest items the batch then holds; 0 means that there is no batch."""
    horizon: int = 0
    """The audit's planned number of draws; 0 if it is open-ended."""
    risk: float | None = None
    """Where it is not that of the plan's cost."""


class Plan:
    """In its tables, axis 0 is the learning first and axis 1 the items left out."""

    def __init__(self, items: OpenItems, curve: ErrorCurve, cost: AuditCost, labels: int) -> None:
        count = len(items.rows)
        self.cost, self.count, self.labels, self.floors = cost, count, labels, curve.floors
        steps = np.r_[0, np.geomspace(5, max(count, 5), 45), np.linspace(0, count, 41)]
        self.out = np.unique(np.minimum(steps, count - 1).astype(int))
        self.sizes = count - self.out

        # Sums over each batch size, from sums over the stretches between sizes.
        starts = np.r_[0, self.sizes[:0:-1]]

        def up_to_size(values: NDArray[np.generic]) -> Floats:
            return np.cumsum(np.add.reduceat(values, starts, axis=0, dtype=float), axis=0)[::-1]

        self.rows = up_to_size(items.rows)
        self.duels = np.minimum(up_to_size(items.disputed), TYPICAL_DUEL)
        stretch = np.searchsorted(starts, np.arange(count), side="right") - 1
        cells = stretch * len(LEVELS) + level_index(items.confidence)
        levels = np.bincount(cells, items.rows, len(starts) * len(LEVELS)).reshape(len(starts), -1)
        self.rates = np.cumsum(levels, axis=0)[::-1] @ curve.curves.T / self.rows[:, None]
        error, self.spread = self._after_learning(LEARNING_RATE)
        self.audit, self.horizons = cost.expected(error, self.spread, self.rows)

        lost = up_to_size(items.lost)
        shares = 1 - (items.lost_before + lost * self._shrink(LEARNING_RATE)) / items.class_sizes
        self.shares = shares[0]
        self.possible = self.out >= self.out[:, None]
        self.safe = self.possible & np.all(shares >= CLASS_SHARE, axis=-1)

    def answers_to_finish(self) -> int:
        return round(min(self._finishing(self.safe).min(), self.count))

    def finish(self, *, guarded: bool = True) -> Choice:
        """The fewest answers in all."""
        answers = self._finishing(self.safe if guarded else self.possible)
        if answers.min() >= self.count:
            return Choice(self.count, 0)
        best = self._best(-answers, tolerance=3 + 0.005 * self.labels)
        return replace(best, horizon=int(self.horizons[0, self._nearest(best.size)]))

    def within(self, answers: int, risk: float, *, guarded: bool = True) -> Choice:
        """The most accepted labels for this many answers, all of which one audit may spend."""
        cost = replace(self.cost, risk=risk, fixed_length=True)
        value = self._worth(cost, answers - self.out[:, None])
        value *= self.safe if guarded else self.possible
        if not value.any():
            return Choice(answers, 0)
        # Spot checks are too few to vouch for the low error rate that a short audit would need.
        reserve = min(RESERVE * cost.typical, (self.labels + answers) / 2)
        in_time = value * (self.out[:, None] <= max(answers - reserve, 0))
        value = in_time if in_time.max() > WORTH_KEEPING * value.max() else value
        best = self._best(value, tolerance=0.003 * value.max())
        draws = USABLE * answers - self.duels[self._nearest(best.size)]
        return replace(best, horizon=max(int(draws), 0), risk=risk)

    def confident_part(self, answers_left: int | None) -> Choice:
        """The largest batch that an audit of ordinary length would pass today."""
        value = (
            self._worth(self.cost, min(answers_left or np.inf, self.cost.typical)) * self.safe
        )[0]
        return Choice(0, int(self.sizes[value.argmax()]) if value.any() else 0)

    def out_of_reach(self) -> bool:
        return self.answers_to_finish() > max(OUT_OF_REACH * self.labels, 0.25 * self.count)

    def class_shares(self, size: int) -> Floats:
        return self.shares[self._nearest(size)]

    def estimate_worth(self, size: int) -> float:
        """The number of random draws that would leave the batch's error rate as unsure."""
        return float(0.25 / self.spread[0, self._nearest(size)] ** 2)

    def forecast(self) -> list[tuple[int, int]]:
        """Pairs of further answers and the most rows that they would get accepted."""
        answers = self.out[:, None] + self.audit
        accepted = np.where(self.safe, np.maximum(self.rows - self.audit, 0), 0)
        spending = np.linspace(0, self.answers_to_finish() + 1, 25).round()
        points = [(int(at), int(accepted[answers <= at].max(initial=0))) for at in spending]
        return points if points[-1][1] else []

    def _shrink(self, rate: float) -> Floats:
        return (self.labels / (self.labels + self.out[:, None, None])) ** rate

    def _after_learning(self, rate: float) -> tuple[Floats, Floats]:
        """Each batch's error rate, and how unsure its root is. Spot checks add up meanwhile."""
        shrink = self._shrink(rate)
        roots = np.sqrt(self.floors + np.maximum(self.rates - self.floors, 0) * shrink)
        return roots.mean(axis=-1) ** 2, np.hypot(roots.std(axis=-1) * shrink[..., 0], MISFIT)

    def _nearest(self, size: int) -> int:
        return int(np.argmin(np.abs(self.sizes - size)))

    def _finishing(self, allowed: Mask) -> Floats:
        return np.where(allowed, self.out + self.audit, np.inf)

    def _worth(self, cost: AuditCost, answers: NDArray[np.integer] | float) -> Floats:
        """The rows that an audit with this many answers would get accepted, less for its risk."""
        draws = np.maximum(answers - self.duels, 0)
        chance = cost.chance(*self._after_learning(CONFIDENT_LEARNING_RATE), self.rows, draws)
        return (chance > LONG_SHOT) * np.maximum(self.rows - draws, self.rows / 2) * chance**CAUTION

    def _best(self, value: Floats, tolerance: float) -> Choice:
        learn, out = np.unravel_index(value.argmax(), value.shape)
        if value[0].max() >= value.max() - tolerance:
            learn, out = np.intp(0), value[0].argmax()
        return Choice(int(self.out[learn]), int(self.sizes[out]))
