"""An upper bound on a batch's errors that holds however often it is looked at.

Rows are drawn without replacement. Let L(e) be the probability of the draws so far if the batch
has e errors, and m a mixture of L over error counts that was fixed before the first draw. At the
true count, m / L is a non-negative supermartingale that starts at 1, so by Ville's inequality it
ever reaches 1 / risk with probability at most `risk` (Waudby-Smith and Ramdas 2020, "Confidence
sequences for sampling without replacement"). The bound is the largest count never ruled out.

A bound from earlier draws is raised by each error drawn since. Validity does not need that, but
without it, finding those errors would count in the batch's favour.

At a number of draws that was planned beforehand, one exact test is much sharper. Where there is
such a plan, it gets most of the risk and the mixture the rest. The lower of their two bounds is
wrong only if one of them is, so it too may be looked at any time.
"""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import gammaln, logsumexp
from scipy.stats import hypergeom

from sslcore.gate.promise import HORIZON_SHARE


def error_bound(
    wrong: NDArray[np.bool_],
    rows: int,
    *,
    risk: float,
    allowed: float,
    expected: float,
    horizon: int = 0,
) -> int:
    """The most errors that `rows` rows can hold, given which draws were wrong, in drawn order.

    The error rates `allowed` and `expected` shape the mixture, and `horizon` is the planned number
    of draws, if any. None may depend on the draws. A poor choice costs answers, never validity.
    """
    exact_risk = risk * HORIZON_SHARE if horizon else 0
    bound = _running_bound(wrong, rows, risk - exact_risk, allowed, expected)
    if not 0 < horizon <= len(wrong):
        return bound
    errors = wrong[:horizon].sum()

    def ruled_out(count: int) -> bool:
        return bool(hypergeom.cdf(errors, rows, count, horizon) <= exact_risk)

    return min(bound, _highest_left(rows, ruled_out) + int(wrong[horizon:].sum()))


def _running_bound(
    wrong: NDArray[np.bool_], rows: int, risk: float, allowed: float, expected: float
) -> int:
    if not len(wrong):
        return rows
    errors = np.cumsum(wrong)
    right = np.arange(1, len(wrong) + 1) - errors
    # Against high counts, the evidence peaks at the end of each run of right draws.
    peaks = np.append(wrong[1:], True)
    errors, right = errors[peaks], right[peaks]

    def log_likelihood(count: ArrayLike) -> NDArray[np.float64]:
        return _log_falling(count, errors) + _log_falling(np.subtract(rows, count), right)

    rates, weights = _mixture(allowed, expected)
    counts = np.round(rates * rows)[:, None]
    limit = logsumexp(log_likelihood(counts), b=weights[:, None], axis=0) + np.log(risk)
    likeliest = errors * (rows + 1) // (errors + right)

    def ruled_out(count: int) -> bool:
        then = np.maximum(count - (errors[-1] - errors), 0)
        return bool(np.any((then > likeliest) & (log_likelihood(then) <= limit)))

    return _highest_left(rows, ruled_out)


def _highest_left(rows: int, ruled_out: Callable[[int], bool]) -> int:
    return bisect_left(range(rows + 1), True, key=ruled_out) - 1


def _mixture(allowed: float, expected: float) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Mostly near the expected rate, with a heavy enough tail for a batch that is worse."""
    shares = np.linspace(0, 1.5, 31)
    centre = np.sqrt(min(expected / allowed, 0.8))
    near = np.exp(-0.5 * ((np.sqrt(shares) - centre) / 0.2) ** 2)
    return allowed * shares, 0.9 * near / near.sum() + 0.1 / len(shares)


def _log_falling(start: ArrayLike, steps: NDArray[np.int64]) -> NDArray[np.float64]:
    """log(start (start - 1) ... (start - steps + 1)); minus infinity if that reaches zero."""
    top = np.add(start, 1.0)
    return gammaln(top) - gammaln(np.maximum(top - steps, 0))
