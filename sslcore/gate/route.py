"""The cheapest way from an undecided audit to a pass, and whether it is worth going.

There are two ways forward. A random draw tightens the bound. A blind answer on a doubtful item
may find an error, which then no longer counts against the rows that stay accepted. Neither choice
can bias the bound, which sees only the draws, in their fixed order.
"""

import numpy as np
from scipy.special import betaincinv

from sslcore.gate.audit import SLACK, Audit
from sslcore.gate.cost import AuditCost, Floats
from sslcore.gate.frozen import UNANSWERED
from sslcore.gate.promise import risk_of_attempt

# No audit goes on that needs more than this many typical audits' worth of further answers.
PATIENCE = 3
# Whether a pass is within reach is judged at this quantile of what the error rate may be.
HOPEFUL = 0.2
# Back in learning, the open items' error rate falls as the labels to this power.
RETRAINING = 0.6
QUEUE = 300


class Route:
    def __init__(self, audit: Audit) -> None:
        self.audit = audit
        frozen, error = audit.frozen, audit.batch.error
        self.cost = AuditCost(1 - frozen.target, frozen.risk)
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
        waiting = np.flatnonzero(audit.said[audit.order] == UNANSWERED)[:QUEUE]
        ask = [(at, "audit") for at in audit.order[waiting].tolist()]
        # Draws come first, since they also show how many checks are needed. Skipped ones lead.
        after = draws + int(np.sum(waiting < audit.draws))
        ask[after:after] = [(at, "uncertain") for at in self.doubtful[:checks].tolist()]
        return max(draws + checks, 1), ask[:QUEUE]

    def fewest_answers(self) -> float:
        return np.inf if self.audit.refuted else sum(self._cheapest(self._rate(HOPEFUL)))

    def disappoints(self) -> bool:
        """Whether the draws are bad news. Until then, the plan that froze the batch holds."""
        audit = self.audit
        hoped = min(audit.expected, 0.6 * self.cost.allowed) * audit.draws
        return audit.refuted or audit.errors > max(hoped, 2)

    def hopeless(self) -> bool:
        """Whether learning more and auditing afresh, or labelling by hand, would cost less."""
        audit, rate = self.audit, self._rate(0.4)
        again = AuditCost(self.cost.allowed, risk_of_attempt(audit.frozen.attempt + 1))
        labels, more = audit.frozen.labels + audit.draws / 2, _steps(audit.accepted)[:-1]
        later = rate * (labels / (labels + more)) ** RETRAINING
        afresh = np.min(more + again.draws(later, audit.accepted - more), initial=np.inf)
        dearer = sum(self._cheapest(rate)) > 1.2 * afresh + 0.2 * self.cost.typical
        return dearer or self.fewest_answers() > min(self.limit, audit.accepted)

    def _rate(self, quantile: float) -> float:
        """The batch's error rate, from the model's estimate and the draws."""
        audit, prior = self.audit, self.audit.frozen.estimate_worth
        wrong = audit.errors + 0.5 + prior * audit.expected
        return float(betaincinv(wrong, max(audit.draws + prior - wrong, 0.5), quantile))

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
