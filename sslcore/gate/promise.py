"""The numbers in the promise. Importing this loads no numerical library."""

CONFIDENCE = 0.95
RISK = 0.05
FIRST_SHARE = 0.7

DUEL_LEVEL = 0.05
DUEL_DRAWS = 100

CLASS_SHARE = 0.8
"""By the model's estimate, every class must keep this share of its items."""


def risk_of_attempt(attempt: int) -> float:
    """The chance that attempt k since the last certificate may pass a bad batch.

    The risks sum to `RISK`. Most audits pass at once, so the first gets the most.
    """
    if attempt == 1:
        return RISK * FIRST_SHARE
    return RISK * (1 - FIRST_SHARE) / (attempt * (attempt - 1))


def hunting_queries(classes: int) -> int:
    """For how many answers a declared class that nobody has chosen yet holds up the gate."""
    return 200 + 5 * classes
