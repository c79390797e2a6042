"""Rate limits that cost one number a user, and no trip to the database."""

import math
import threading
import time
from collections.abc import Callable, Hashable

from labeling.errors import TooFrequent

MINUTE = 60 * 10**9


class Rates:
    """A token bucket for each key, in this process: a minute's worth at once, refilled evenly."""

    def __init__(self, what: str, clock: Callable[[], int] = time.monotonic_ns) -> None:
        self._what, self._clock = what, clock
        self._full_at: dict[Hashable, int] = {}
        self._lock = threading.Lock()

    def count(self, key: Hashable, a_minute: int) -> None:
        """Count one use, or refuse it. A refused one does not count."""
        with self._lock:
            now = self._clock()
            full_at = max(self._full_at.get(key, now), now) + MINUTE // a_minute
            if full_at - now <= MINUTE:
                self._full_at[key] = full_at
                return
        wait = math.ceil((full_at - now - MINUTE) / 10**9)
        message = f"The limit is {a_minute:,} {self._what} a minute. Try again in {wait} s."
        raise TooFrequent(message, wait)
