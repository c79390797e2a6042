"""Preparing the one audit that a tight budget can pay for."""

import numpy as np
from numpy.typing import NDArray

from sslcore.gate.guard import threats
from sslcore.gate.plan import Choice
from sslcore.gate.promise import CLASS_SHARE
from sslcore.types import Floats, Ints

# Threats to a class are set aside until it uses this share of its allowed loss.
THREAT_MARGIN = 0.9
# This share of a typical audit's answers goes to probing its batch first.
PROBING = 0.25


def threats_last(
    order: Ints, size: int, lost: NDArray[np.float32], lost_before: Floats, class_sizes: Floats
) -> Ints:
    """`order` with the few items at its end that keep a batch of this size from the guard.

    Within a budget, leaving them open is free, while hunting among them costs draws.
    """
    allowed = THREAT_MARGIN * (1 - CLASS_SHARE) * class_sizes - lost_before
    last = np.zeros(len(order), bool)
    last[:size] = threats(lost[order[:size]], allowed)
    return np.r_[order[~last], order[last]]


def probes(
    order: Ints, choice: Choice, typical: float, drawn: int, left: int, rng: np.random.Generator
) -> list[int]:
    """Random items from the less sure half of the batch to come, where its errors are.

    Spot checks are too few, and queries too doubtful, to tell how many errors that half has.
    """
    wanted = int(PROBING * typical) - drawn
    if choice.learn > wanted or not 10 <= wanted <= min(left / 4, choice.size / 8):
        return []
    return rng.choice(order[choice.size // 2 : choice.size], wanted, replace=False).tolist()
