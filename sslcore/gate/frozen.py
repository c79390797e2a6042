"""A batch, its predictions and its random orders, all fixed before any evidence is seen."""

import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sslcore.finder import Finder
from sslcore.gate.promise import DUEL_DRAWS
from sslcore.types import Ints, Mask

MAX_DRAWS = 50_000

UNANSWERED = -1
UNCLEAR = -2
"""Evidence that matches no class: "can't tell"."""


@dataclass(frozen=True)
class Frozen:
    """The first six arrays have one entry for each distinct item of the batch."""

    items: Ints
    rows: Ints
    candidate: Ints
    baseline: Ints
    disputed: Mask
    """Where the two disagreed. A later merge of classes does not change it."""
    error: NDArray[np.float32]
    """The estimated chance that the leading model's label is wrong."""
    estimate_worth: float
    """As how many random draws the estimate of the batch's error rate may count."""
    baseline_leads: bool
    duel_order: Ints
    audit_order: Ints
    """Positions in `items`. Rows are drawn, so an item with duplicates can come up again."""
    classes: Ints
    class_shares: NDArray[np.float64]
    """The share of its items that each class is estimated to keep."""
    labels: int
    """How many the models had learned from."""
    target: float
    risks: NDArray[np.float64]
    """Of every attempt since the last certificate, this one last."""
    horizon: int = 0
    """The planned number of draws; 0 if it is open-ended."""

    @property
    def risk(self) -> float:
        return float(self.risks[-1])

    @property
    def attempt(self) -> int:
        return len(self.risks)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        arrays = {f.name: _narrow(getattr(self, f.name)) for f in fields(self)}
        np.savez(buffer, allow_pickle=False, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        with np.load(io.BytesIO(stored)) as arrays:
            wide = {n: a.astype(np.int64) if a.dtype.kind == "u" else a for n, a in arrays.items()}
        return cls(**{name: a if a.ndim else a.item() for name, a in wide.items()})

    def without(self, items: Iterable[int]) -> Self:
        """The batch less these items. What is left of a random order is still random."""
        kept = ~self.holds(items)
        position = np.cumsum(kept) - 1
        arrays = {f.name: getattr(self, f.name)[kept] for f in fields(self)[:6]}
        for name in ("duel_order", "audit_order"):
            order = getattr(self, name)
            arrays[name] = position[order[kept[order]]]
        return replace(self, **arrays)

    def spread(self, values: Mapping[int, int], default: int) -> Ints:
        """`values` by item as an array over the batch; items outside it are left out."""
        at = self._finder(np.fromiter(values, np.int64, len(values)))
        spread = np.full(len(self.items), default)
        spread[at[at >= 0]] = np.fromiter(values.values(), np.int64, len(values))[at >= 0]
        return spread

    def holds(self, items: Iterable[int]) -> NDArray[np.bool_]:
        at = self._finder(np.fromiter(items, np.int64))
        held = np.zeros(len(self.items), bool)
        held[at[at >= 0]] = True
        return held

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self.items)


def draw_orders(
    rows: Ints, disputed: NDArray[np.bool_], rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """The duel's order over the disputed rows and, independently, the audit's over all rows."""
    return _draw(rows * disputed, DUEL_DRAWS, rng), _draw(rows, MAX_DRAWS, rng)


def answered_start(order: Ints, answers: Ints) -> Ints:
    """Draws count in the order drawn, up to the first gap: quick answers are the easy ones."""
    gaps = np.flatnonzero(answers[order] == UNANSWERED)
    return order[: gaps[0]] if len(gaps) else order


def _draw(rows: Ints, limit: int, rng: np.random.Generator) -> Ints:
    total = int(rows.sum())
    drawn = rng.choice(total, min(total, limit), replace=False)
    return np.searchsorted(np.cumsum(rows), drawn, side="right")


def _narrow(values: object) -> np.ndarray:
    """Whole numbers in as few bytes as they need. Compressing a million would take seconds."""
    array = np.asarray(values)
    if array.dtype.kind == "i" and array.size and array.min() >= 0:
        return array.astype(np.min_scalar_type(array.max()))
    return array
