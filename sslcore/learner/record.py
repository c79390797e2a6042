"""What each member predicted for items before they were answered.

Items are queried because they are hard, so cross-validation on the answers misjudges a learner. A
prediction made before its answer cannot have seen it, whichever way the item was chosen.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

BLEND = "auto"
MAX_ANSWERED = 1500
MAX_WAITING = 2000


class Watched(Protocol):
    @property
    def labels(self) -> np.ndarray: ...

    def forecasts(self, items: np.ndarray) -> dict[str, np.ndarray]: ...


@dataclass(frozen=True)
class Record:
    """Rows are in the order watched. A score is NaN where the member did not know the class."""

    items: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    labels_then: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    scores: Mapping[str, np.ndarray] = field(default_factory=dict)

    def watching(self, model: Watched, items: np.ndarray) -> "Record":
        """A record that also holds this model's predictions for `items`, replacing older ones."""
        items = np.unique(np.asarray(items, dtype=np.int64))
        items = items[model.labels[items] < 0]
        if not len(items):
            return self
        answered = model.labels[self.items] >= 0
        waiting = ~answered & ~np.isin(self.items, items)
        kept = np.union1d(
            np.flatnonzero(answered)[-MAX_ANSWERED:],
            np.flatnonzero(waiting)[::-1][: max(0, MAX_WAITING - len(items))],
        )
        old = {name: rows[kept] for name, rows in self.scores.items()}
        new = model.forecasts(items)
        classes = new[BLEND].shape[1]
        scores = {}
        for name in old | new:
            rows = np.full((len(kept) + len(items), classes), np.nan, np.float16)
            rows[: len(kept)] = old.get(name, np.nan)
            rows[len(kept) :] = new.get(name, np.nan)
            if not np.isnan(rows).all():
                scores[name] = rows
        labels_now = np.full(len(items), np.count_nonzero(model.labels >= 0))
        return Record(
            np.r_[self.items[kept], items], np.r_[self.labels_then[kept], labels_now], scores
        )

    def latest(self, labels: np.ndarray, share: float, at_least: int) -> np.ndarray:
        """The answered rows of the last rounds: whole rounds, with `share` of the labels."""
        rows = np.flatnonzero(labels[self.items] >= 0)
        wanted = max(at_least, int(share * np.sum(labels >= 0)))
        if len(rows) < at_least:
            return rows[:0]
        then = self.labels_then[rows]
        return rows[then >= np.sort(then)[-wanted:][0]]

    def evidence(self, labels: np.ndarray) -> "Evidence":
        """The rows that have been answered since."""
        rows = np.flatnonzero(labels[self.items] >= 0)[-MAX_ANSWERED:]
        freshness = np.minimum(1, (self.labels_then[rows] + 1) / max(1, np.sum(labels >= 0)))
        scores = {name: values[rows].astype(np.float32) for name, values in self.scores.items()}
        return Evidence(labels[self.items[rows]], freshness, scores)


@dataclass(frozen=True)
class Evidence:
    answers: np.ndarray
    freshness: np.ndarray  # The share of today's labels that the predicting model had.
    scores: Mapping[str, np.ndarray]

    def accuracy(self, name: str) -> tuple[float | None, int]:
        """The share of answers that `name` got right, fresh ones counting more; their count."""
        if name not in self.scores:
            return None, 0
        present = ~np.isnan(self.scores[name]).all(axis=1)
        if not present.any():
            return None, 0
        right = np.nanargmax(self.scores[name][present], axis=1) == self.answers[present]
        return float(np.average(right, weights=self.freshness[present])), int(present.sum())
