"""What an audit is likely to cost. Estimates steer the gate; the promise never rests on them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy.integrate import cumulative_trapezoid
from scipy.special import bdtrik, ndtr, rel_entr

from sslcore.gate.promise import HORIZON_SHARE
from sslcore.types import Floats

# What the mixture loses, in nats, against knowing the true error rate.
MIXTURE_COST = 0.3
# In typical audits: the further learning and the dearer audit that follow a failure. An audit of
# fixed length cannot buy its way past bad luck with more draws, so its failures weigh more.
FAILURE_COST = 2
FIXED_FAILURE_COST = 4
MOST_FAILING = 0.5


@dataclass(frozen=True)
class AuditCost:
    """For an audit that allows this error rate at this risk. All arguments broadcast."""

    allowed: float
    risk: float
    fixed_length: bool = False

    @cached_property
    def nats(self) -> float:
        """The evidence that an open-ended audit needs."""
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
        passing = self.passing_rate(rows, draws)
        # On the root scale, the noise of a count hardly depends on its rate.
        margin = np.sqrt(np.maximum(passing, 0) + 0.5 / draws) - np.sqrt(error)
        chance = ndtr(margin / np.sqrt(np.square(spread) + 0.25 / draws))
        return np.where(passing >= 0, chance, 0)

    def passing_rate(self, rows: ArrayLike, draws: ArrayLike) -> Floats:
        """The highest share of errors among `draws` that would pass; negative if none would."""
        weight = np.multiply(draws, 1 - np.divide(draws, np.maximum(rows, 1e-3)))
        if self.fixed_length:
            risk = HORIZON_SHARE * self.risk
            errors = np.floor(bdtrik(risk, np.maximum(weight, 1), self.allowed))
            return np.where((1 - self.allowed) ** weight <= risk, errors / weight, -1)
        rates = np.linspace(self.allowed, 0, 200)
        return np.interp(self.nats / weight, _divergence(rates, self.allowed), rates, right=-1)

    def expected(self, error: Floats, spread: Floats, rows: Floats) -> tuple[Floats, Floats]:
        """The mean answers of the cheapest kind of audit, and its length, or 0 if open-ended.

        The answers are infinite where every kind is likelier to fail than to pass.
        """
        steps = self.typical * np.geomspace(0.1, 2.5, 24)
        lengths = np.minimum(steps, rows[..., None] / 2)

        def failing(cost: AuditCost) -> Floats:
            return 1 - cost.chance(error[..., None], spread[..., None], rows[..., None], lengths)

        def answers(going_on: Floats, failed: Floats, price: float) -> Floats:
            spent = lengths[..., :1] + cumulative_trapezoid(
                going_on, np.broadcast_to(lengths, going_on.shape), initial=0
            )
            spent += failed * price * self.typical
            return np.where(failed < MOST_FAILING, spent, np.inf)

        undecided = failing(self)
        open_ended = answers(undecided, undecided, FAILURE_COST)[..., -1]
        before_the_end = failing(replace(self, risk=self.risk * (1 - HORIZON_SHARE)))
        fixed = answers(
            before_the_end, failing(replace(self, fixed_length=True)), FIXED_FAILURE_COST
        )
        best = np.take_along_axis(
            np.broadcast_to(lengths, fixed.shape), fixed.argmin(-1)[..., None], -1
        )
        cheapest = fixed.min(axis=-1)
        return np.minimum(cheapest, open_ended), np.where(cheapest < open_ended, best[..., 0], 0)


def _divergence(rate: ArrayLike, other: ArrayLike) -> Floats:
    return rel_entr(rate, other) + rel_entr(np.subtract(1, rate), np.subtract(1, other))
