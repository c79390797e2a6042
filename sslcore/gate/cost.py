"""What an audit is likely to cost. Estimates steer the gate; the promise never rests on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtr, rel_entr

Floats = NDArray[np.float64]

# What the mixture loses, in nats, against knowing the true error rate.
MIXTURE_COST = 0.3


@dataclass(frozen=True)
class AuditCost:
    """For an audit that allows this error rate at this risk. All arguments broadcast."""

    allowed: float
    risk: float

    @cached_property
    def nats(self) -> float:
        return MIXTURE_COST - float(np.log(self.risk))

    @cached_property
    def typical(self) -> float:
        """The draws that a large batch with half the allowed errors needs."""
        return self.nats / float(_divergence(self.allowed / 2, self.allowed))

    def draws(self, error: ArrayLike, rows: ArrayLike, allowed: ArrayLike | None = None) -> Floats:
        """The draws needed if they show exactly the rate `error`; infinite if none would do."""
        allowed = self.allowed if allowed is None else allowed
        with np.errstate(divide="ignore", invalid="ignore"):
            endless = self.nats / _divergence(error, allowed)
            # The promise is about the rows not drawn, so n draws weigh only n (1 - n / rows).
            draws = np.divide(rows, 2) * (1 - np.sqrt(1 - 4 * np.divide(endless, rows)))
        return np.where(np.less(error, allowed) & np.isfinite(draws), draws, np.inf)

    def chance(
        self, error: ArrayLike, spread: ArrayLike, rows: ArrayLike, draws: ArrayLike
    ) -> Floats:
        """The chance to pass within `draws`, knowing the root of `error` to within `spread`."""
        draws = np.clip(draws, 1e-9, np.maximum(np.divide(rows, 2), 1e-9))
        needed = self.nats / (draws * (1 - draws / np.maximum(rows, 1e-3)))
        rates = np.linspace(self.allowed, 0, 200)
        divergences = _divergence(rates, self.allowed)
        passing = np.interp(needed, divergences, rates)
        # On the root scale, the noise of a count hardly depends on its rate.
        margin = np.sqrt(passing + 0.5 / draws) - np.sqrt(error)
        chance = ndtr(margin / np.sqrt(np.square(spread) + 0.25 / draws))
        return np.where(needed <= divergences[-1], chance, 0)

    def expected(self, error: Floats, spread: Floats, rows: Floats) -> Floats:
        """The mean answers until the batch has labels; where the audit fails, people give them."""
        steps = self.typical * np.geomspace(0.1, 2, 24)
        failing = 1 - self.chance(error[..., None], spread[..., None], rows[..., None], steps)
        cost = steps[0] + np.trapezoid(failing, np.minimum(steps, rows[..., None]), axis=-1)
        # A batch with too many errors needs answers in proportion to its size.
        return cost + failing[..., -1] * np.maximum(rows - steps[-1], 0) * failing[..., -1] ** 3


def _divergence(rate: ArrayLike, other: ArrayLike) -> Floats:
    return rel_entr(rate, other) + rel_entr(np.subtract(1, rate), np.subtract(1, other))
