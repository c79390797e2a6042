"""The numbers in the promise. Importing this loads no numerical library."""

from collections.abc import Sequence

CONFIDENCE = 0.95
RISK = 0.05
FIRST_SHARES = (0.6, 0.625)
LAST_SHARE = 0.9
HORIZON_SHARE = 0.85
"""Of an attempt's risk, for the one exact test of an audit with a planned length."""

DUEL_LEVEL = 0.05
DUEL_DRAWS = 100

CLASS_SHARE = 0.8
"""By the model's estimate, every class must keep this share of its items."""


def risk_of_attempt(earlier: Sequence[float] = (), *, last: bool = False) -> float:
    """The chance that the next attempt may pass a bad batch.

    It is a share of what the `earlier` attempts since the last certificate have left of `RISK`, so
    together they never take more. Most audits pass at once, so the first gets the most. One that
    is the `last` that a budget can pay for takes nearly all.
    """
    tried = len(earlier)
    share = FIRST_SHARES[tried] if tried < len(FIRST_SHARES) else 1 / tried
    return (RISK - sum(earlier)) * (LAST_SHARE if last else share)


def hunting_queries(classes: int) -> int:
    """For how many answers a declared class that nobody has chosen yet holds up the gate."""
    return 200 + 5 * classes
