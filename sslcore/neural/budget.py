"""How long a fit may run, and how far it has got."""

from collections.abc import Callable, Iterator
from time import monotonic

REPORT_SECONDS = 1.0
CHECK_STEPS = 200


class Budget:
    """A number of steps, cut down to what fits in `max_seconds` when that is fewer.

    Schedules follow the share done, not the step, so they reach their end either way.
    """

    def __init__(
        self, steps: int, max_seconds: float | None, progress: Callable[[float], object] | None
    ) -> None:
        self.steps = steps
        self.seconds = max_seconds or float("inf")
        self.progress = progress
        self.reported_at = monotonic()
        self.deadline = self.reported_at + self.seconds
        self.done = 0.0
        self.steps_taken = 0

    def reserve(self, seconds: float) -> None:
        """Keep time back for what follows the training."""
        self.deadline -= seconds

    def shares(self, start: float, end: float, check: Callable[[], None]) -> Iterator[float]:
        """Yield, before each step of one stage, how far through it that step is: (0, 1].

        The stage takes the part of the budget from `start` to `end`. `check` waits for the
        device, so it is called seldom, and the pace is measured only right after it.
        """
        checked_at = monotonic()
        deadline = self.deadline
        if end < 1 and deadline < float("inf"):
            deadline = checked_at + (deadline - checked_at) * (end - start) / (1 - start)
        left = max(1, round(self.steps * end) - round(self.steps * start))
        interval = min(REPORT_SECONDS, self.seconds / 20)
        share, unchecked, hurried, began = 0.0, 0, False, checked_at
        while share < 1:
            previous, began = began, monotonic()
            stride = 1 / left
            if hurried:
                # Follow the clock, not the forecast, which one slow step can put far out.
                stride = max(stride, (began - previous) / max(deadline - began, 1e-9))
            share = 1.0 if stride >= 1 else share + (1 - share) * stride
            yield share
            self.steps_taken += 1
            left, unchecked = left - 1, unchecked + 1
            if share < 1 and unchecked < CHECK_STEPS and monotonic() < checked_at + interval:
                continue
            check()
            now = monotonic()
            hurried = now + left * (now - checked_at) / unchecked > deadline
            checked_at, unchecked = now, 0
            self.report(start + share * (end - start))

    def report(self, done: float) -> None:
        self.done = max(self.done, done)  # A retry starts again, but a progress bar should not.
        if self.progress is not None and monotonic() >= self.reported_at + REPORT_SECONDS:
            self.reported_at = monotonic()
            self.progress(self.done)
