"""Whether people disagree too often for any model to meet a target.

If an item's commonest answer has chance p, no model matches a person with more than p, and two
people agree with at least p squared. So where two people differ at the rate d, every model differs
from one of them at a rate of at least 1 - sqrt(1 - d), which is about d / 2.
"""

from math import sqrt

from sslcore.gate.advice import reachable_target

FEWEST_PAIRS = 20
_Z = 1.96


def too_noisy(pairs: int, differ: int, target: float) -> tuple[str, float | None] | None:
    """What to tell the owner, and a target within reach, if `differ` of `pairs` is too many.

    That is when the rate is significantly, by a score test at level 2.5%, over what the target
    allows.
    """
    allowed = 1 - target**2
    if pairs < FEWEST_PAIRS or differ - pairs * allowed <= _Z * sqrt(pairs * allowed * target**2):
        return None
    error = 1 - sqrt(1 - differ / pairs)
    reachable = reachable_target(error, target)
    way_out = f", or lower the target to {reachable:.0%}" if reachable else ""
    return (
        f"Two people disagree on {differ / pairs:.0%} of items ({differ:,} of {pairs:,} that both "
        f"answered), so even a perfect model would differ from them about {error:.0%} of the time. "
        f"At a target of {target * 100:g}%, only the clearest items can be certified. "
        f"Sharpen the guidelines{way_out}."
    ), reachable
