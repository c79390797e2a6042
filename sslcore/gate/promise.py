"""The numbers in the promise. Importing this loads no numerical library."""

CONFIDENCE = 0.95
RISK = 0.05
FIRST_SHARES = (0.6, 0.25)
HORIZON_SHARE = 0.85
"""Of an attempt's risk, for the one exact test of an audit with a planned length."""

DUEL_LEVEL = 0.05
DUEL_DRAWS = 100

CLASS_SHARE = 0.8
"""By the model's estimate, every class must keep this share of its items."""


def risk_of_attempt(attempt: int) -> float:
    """The chance that attempt k since the last certificate may pass a bad batch.

    The risks sum to `RISK`. Most audits pass at once, so the first gets the most.
    """
    later = attempt - len(FIRST_SHARES)
    if later <= 0:
        return RISK * FIRST_SHARES[attempt - 1]
    return RISK * (1 - sum(FIRST_SHARES)) / (later * (later + 1))


def hunting_queries(classes: int) -> int:
    """For how many answers a declared class that nobody has chosen yet holds up the gate."""
    return 200 + 5 * classes
