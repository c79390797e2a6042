"""Stream-based sampling: each arrival is flagged for a person or left to the model, once.

An arrival is flagged when today's model finds its margin among the smallest of recent arrivals, so
the rate holds as the model improves. A few flags are random spot checks, which also catch a drift
that the model is wrongly sure about.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sslcore.active.scores import margin

RANDOM_SHARE = 0.1
WINDOW = 500
# Unused flags carry over up to this many, for a run of hard arrivals.
BURST = 20


@dataclass(frozen=True)
class Stream:
    rate: float
    """The most flags for each arrival, counted from the start."""
    start: int
    """The first item that arrived in the stream."""
    decided: int
    """The first item that has not been looked at."""
    credit: float = 0
    flagged: Mapping[int, str] = field(default_factory=dict)
    """Items that wait for a person, oldest first, each with its reason."""

    def after(
        self, proba: NDArray[np.float32], is_open: NDArray[np.bool_], rng: np.random.Generator
    ) -> Self:
        """The stream once the arrivals at the end of the pool have been looked at."""
        items = self.decided + np.flatnonzero(is_open[self.decided :])
        if not len(items):
            return replace(self, decided=max(self.decided, len(proba)))
        first = min(self.decided, max(self.start, len(proba) - WINDOW))
        window = margin(proba[first:]).astype(float)
        window += 1e-9 * rng.random(len(window))  # Ties fall at random.
        doubt = window[items - first]
        random = rng.random(len(items)) < RANDOM_SHARE * self.rate
        wanted = np.flatnonzero(
            random | (doubt >= np.quantile(window, 1 - self.rate, method="lower"))
        )
        credit = self.credit + self.rate * len(items)
        taken = np.sort(wanted[np.lexsort([-doubt[wanted], ~random[wanted]])][: int(credit + 1e-9)])
        flagged = {int(items[at]): "spot_check" if random[at] else "arrival" for at in taken}
        return replace(
            self,
            decided=len(proba),
            credit=min(credit - len(taken), BURST),
            flagged={**self.flagged, **flagged},
        )
