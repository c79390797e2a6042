"""The cheapest way from an undecided audit to a pass, and whether it is worth going.

There are two ways forward. A random draw tightens the bound. A blind answer on a doubtful item
may find an error, which then no longer counts against the rows that stay accepted. Neither choice
can bias the bound, which sees only the draws, in their fixed order.
"""

from dataclasses import replace

import numpy as np
from scipy.special import betaincinv
from scipy.stats import betabinom

from sslcore.gate.audit import SLACK, Audit
from sslcore.gate.cost import AuditCost
from sslcore.gate.frozen import UNANSWERED
from sslcore.gate.promise import HORIZON_SHARE, risk_of_attempt
from sslcore.types import Floats

# No audit plans for more than this many typical audits' worth of further answers.
PATIENCE = 4
# Back in learning, the errors above the floor fall as the labels to this power.
RETRAINING = 1.0
# Equally likely values of an unknown error rate.
QUANTILES = (np.arange(10) + 0.5) / 10
LAST_HOPE = 0.02
# Within a budget, a smaller batch must promise this many times more. Its estimate comes from the
# same scores that have just proved too hopeful.
LOYALTY = 5
QUEUE = 300
SOON = 100


class Route:
    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        frozen, error = audit.frozen, audit.batch.error
        self.to_horizon = max(audit.horizon - audit.draws, 0)
        risk = frozen.risk * (1 - HORIZON_SHARE if audit.horizon else 1)
        self.cost = AuditCost(1 - frozen.target, risk)
        self.limit = PATIENCE * self.cost.typical

        # The model's doubts, corrected by how they have turned out so far.
        doubtful = audit.batch.covered & (error > self.cost.allowed)
        seen = doubtful & (audit.said != UNANSWERED)
        found = np.sum(audit.said[seen] != audit.batch.labels[seen])
        chance = np.minimum(error * (found + 5) / (error[seen].sum() + 5), 0.9)
        gain = (chance - self.cost.allowed) * audit.accepted_rows * (doubtful & ~seen)
        items = np.flatnonzero(gain > 0)
        self.doubtful = items[np.argsort(-gain[items], kind="stable")][: int(self.limit)]
        self.checks = _steps(len(self.doubtful))
        self.gains = np.append(0, np.cumsum(gain[self.doubtful]))[self.checks]

    def next_steps(self) -> tuple[int, list[tuple[int, str]]]:
        """About how many more answers are needed, and the positions to ask about, in order."""
        audit = self.audit
        draws, checks = self._cheapest(self._rate(0.5))
        draws = int(min(draws, self.limit))
        if 0 < self.to_horizon < draws + checks:
            draws, checks = self.to_horizon, 0
        waiting = np.flatnonzero(audit.said[audit.order] == UNANSWERED)[:QUEUE]
        ask = [(at, "audit") for at in audit.order[waiting].tolist()]
        # Draws come first, since they also show how many checks are needed. Skipped ones lead.
        after = draws + int(np.sum(waiting < audit.draws))
        ask[after:after] = [(at, "uncertain") for at in self.doubtful[:checks].tolist()]
        fewest = self._fewest_draws() if draws + checks < SOON and audit.errors else 1
        return max(draws + checks, fewest), ask[:QUEUE]

    def outgrown(self) -> bool:
        """Whether other routes have labelled so much that the rest is not worth an audit."""
        accepted = self.audit.accepted
        if 0 < self.to_horizon < accepted:
            return False
        shrunk = accepted < min(self.limit, self.audit.rows / 2 + 1)
        return shrunk and (not accepted or sum(self._cheapest(self._rate(LAST_HOPE))) > accepted)

    def disappoints(self) -> bool:
        """Whether the draws are bad news. Until then, the plan that froze the batch holds."""
        audit = self.audit
        hoped = min(audit.expected, 0.6 * self.cost.allowed) * audit.draws
        return audit.refuted or audit.errors > max(hoped, 2)

    def hopeless(self, answers_left: float) -> bool:
        """Whether going back to learning, for a new audit, promises more than going on."""
        audit = self.audit
        if audit.refuted:
            return True
        again = AuditCost(self.cost.allowed, risk_of_attempt(audit.frozen.risks.tolist()))
        out, rows, rates, floor = self._parts()
        spread = np.full(len(out), 0.5 / np.sqrt(audit.draws + audit.frozen.estimate_worth))
        if 0 < self.to_horizon <= answers_left:
            chance = self._chance_at_horizon()
        elif sum(self._cheapest(self._rate(LAST_HOPE))) > min(answers_left, audit.accepted):
            return True
        else:
            needs = np.array([sum(self._cheapest(self._rate(q))) for q in QUANTILES])
            labels = audit.frozen.labels + audit.draws / 4
            later = floor + (rates - floor) * (labels / (labels + out + 1)) ** RETRAINING
            afresh = min(np.min(out + again.expected(later, spread, rows)[0]), audit.accepted)
            if afresh <= answers_left:
                # Going on can still be given up later, at the price of some draws.
                return bool(np.minimum(needs, afresh + 0.3 * self.cost.typical).mean() > afresh)
            chance = max(float(np.mean(needs <= answers_left)), LAST_HOPE)
        again = replace(again, fixed_length=True)
        smaller = np.max(rows * again.chance(rates, spread, rows, min(answers_left, audit.rows)))
        return chance < LAST_HOPE or bool(smaller > LOYALTY * audit.accepted * chance)

    def _fewest_draws(self) -> int:
        """At least so many more are needed, even if none is wrong.

        The plan's estimate is of a typical bound, and can say "now" long before this one does.
        """
        fewest = 1
        while fewest < SOON and not self.audit.would_pass_after(3 * fewest):
            fewest = 3 * fewest + 1
        return fewest

    def _parts(self) -> tuple[np.ndarray, Floats, Floats, float]:
        """For some numbers of doubtful items left out, the rows and error rate that would remain.

        What the draws added to the estimate counts for every item. Last comes the floor.
        """
        audit = self.audit
        order = np.argsort(audit.batch.error)
        order = order[audit.accepted_rows[order] > 0]
        rows = np.cumsum(audit.accepted_rows[order], dtype=float)
        rates = np.cumsum(audit.batch.error[order] * audit.accepted_rows[order]) / rows
        rates = np.maximum(rates + self._rate(0.5) - audit.expected, 0)
        out = _steps(len(order) - 1)
        return out, rows[-1 - out], rates[-1 - out], rates[len(order) // 4] / 2

    def _chance_at_horizon(self) -> float:
        audit = self.audit
        cost = AuditCost(self.cost.allowed, audit.frozen.risk, fixed_length=True)
        most = np.round(cost.passing_rate(audit.rows, audit.horizon) * audit.horizon)
        return float(betabinom.cdf(most - audit.errors, self.to_horizon, *self._belief()))

    def _belief(self) -> tuple[float, float]:
        """The batch's error rate as a beta distribution, from its estimate and the draws."""
        audit, prior = self.audit, self.audit.frozen.estimate_worth
        wrong = audit.errors + 0.5 + prior * audit.expected
        return wrong, max(audit.draws + prior - wrong, 0.5)

    def _rate(self, quantile: float) -> float:
        return float(betaincinv(*self._belief(), quantile))

    def _cheapest(self, rate: float) -> tuple[float, int]:
        """The further draws and checks that would pass with the fewest answers."""
        audit, cost = self.audit, self.cost
        allowance: Floats = (1 - SLACK) * audit.allowance + audit.known + self.gains
        # The error rate that the whole batch may have, apart from what the draws take out of it.
        allowed = (allowance - audit.errors + cost.allowed * audit.draws) / max(audit.rows, 1)
        more = _steps(int(self.limit))[1:, None]
        shown = (audit.errors + rate * more) / (audit.draws + more)
        enough = cost.draws(shown, audit.rows, np.minimum(allowed, 0.999))
        draws = np.where(enough <= audit.draws + more, more, np.inf).min(axis=0)
        draws[allowance >= audit.bound] = 0
        best = np.argmin(draws + self.checks)
        return float(draws[best]), int(self.checks[best])


def _steps(most: int) -> np.ndarray:
    """Whole numbers from 0 to `most`, close together at the start."""
    return np.unique(np.geomspace(1, most + 1, 50).round().astype(int)) - 1
