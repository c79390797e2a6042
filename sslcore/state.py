"""What the loop is told before each round. Arrays have one entry for each distinct item."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sslcore.types import Ints, Mask, no_ints


@dataclass(frozen=True)
class Goal:
    """The owner's settings."""

    method: str = "auto"
    strategy: str = "auto"
    synthesis: bool = False
    target: float = 0.95
    budget: int | None = None
    audit_now: bool = False
    learn_only: bool = False


@dataclass(frozen=True)
class Progress:
    classes: Sequence[str]
    labels: Ints
    """The class that people gave, or -1."""
    accepted: Ints
    """The accepted class, or -1."""
    rows: Ints
    """How many identical rows the item stands for."""
    open_rows: Ints
    answers: int = 0
    risks: Sequence[float] = ()
    """Those of the audits started since the last certificate."""
    leased: Ints = field(default_factory=no_ints)
    skipped: Ints = field(default_factory=no_ints)
    """Items that there is no point in asking about again."""

    @property
    def attempts(self) -> int:
        return len(self.risks)

    @property
    def labelled(self) -> int:
        return int(np.sum(self.labels >= 0))

    @property
    def seen(self) -> NDArray[np.bool_]:
        return seen_classes(self.labels, len(self.classes))

    def free(self) -> NDArray[np.bool_]:
        """Open items that nobody is looking at, less those that everyone has skipped."""
        free = self.open_rows > 0
        free[self.leased] = free[self.skipped] = False
        return free


def seen_classes(labels: Ints, classes: int) -> Mask:
    """Which classes people have chosen so far."""
    return np.bincount(labels[labels >= 0], minlength=classes) > 0
