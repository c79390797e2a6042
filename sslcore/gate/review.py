"""Where a frozen batch stands, given all answers since it was frozen, and what to ask next.

A review keeps no state but the duel's verdict, so it can be repeated after every answer or undo,
before the certificate and after it.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv

from sslcore.gate.bound import error_bound
from sslcore.gate.cost import AuditCost
from sslcore.gate.duel import candidate_wins
from sslcore.gate.frozen import UNANSWERED, UNCLEAR, Frozen, Ints

Mask = NDArray[np.bool_]
Stage = Literal["asking", "passed", "failed"]

# A batch first passes with this share of its allowed errors to spare, for later answers to use.
SLACK = 0.01
# An audit goes on while it needs at most this many typical audits' worth of further answers.
PATIENCE = 2.0
# How many draws the model's own estimate is worth, in errors expected at the allowed rate.
PRIOR_ERRORS = 4
QUEUE = 300


@dataclass(frozen=True)
class Evidence:
    """What people said since the freeze, by item."""

    blind: Mapping[int, int] = field(default_factory=dict)
    """Each item's first blind answer: a class, or `UNCLEAR`."""
    answered: Collection[int] = ()
    """Items with an answer by any route, blind or not."""
    abandoned: Collection[int] = ()
    """Items that everyone skipped."""
    archived: Collection[int] = ()
    """Classes whose items were reopened."""


@dataclass(frozen=True)
class Review:
    stage: Stage
    verdict: str
    """Whose labels stand on disputed rows: "candidate", "baseline", "open", or "" until decided."""
    ask: list[tuple[int, str]]
    """Items to ask about blind, in order, each with its reason."""
    covered: Mask
    labels: Ints
    confidence: NDArray[np.float32]
    findings: dict[str, Any]
    """The evidence in plain numbers."""
    why: str = ""


def review(
    frozen: Frozen,
    evidence: Evidence,
    *,
    verdict: str = "",
    passed_before: bool = False,
    answers_left: int | None = None,
) -> Review:
    """Pass the `verdict` of an earlier review, once there is one: the audit is of those labels."""
    said = frozen.spread(evidence.blind, UNANSWERED)
    # A draw that everyone skipped counts against the batch until somebody does answer it.
    counted = np.where((said == UNANSWERED) & frozen.holds(evidence.abandoned), UNCLEAR, said)
    answered = frozen.holds(evidence.answered)
    cost = AuditCost(1 - frozen.target, frozen.risk)
    left = np.inf if answers_left is None or passed_before else answers_left

    duel = _Duel(frozen, counted)
    verdict = verdict or duel.verdict(cost, answered, left)
    covered, labels, error = duel.outcome(verdict)
    accepted = covered & ~answered & ~np.isin(labels, list(evidence.archived))
    audit = _Audit(frozen, cost, covered, accepted, labels, error, said, counted)

    spare = audit.allowance - audit.errors_left
    needed, ask = audit.next_steps(said)
    stage: Stage = "asking"
    why = ""
    if not verdict:
        ask = [(at, "duel") for at in frozen.duel_order if said[at] == UNANSWERED] + ask
    elif spare >= (0 if passed_before else SLACK * audit.allowance) and audit.errors_left >= 0:
        stage = "passed"
    elif passed_before and not audit.accepted:
        stage = "passed"  # People have answered for every row, so it promises nothing false.
    elif audit.fewest_answers() > min(PATIENCE * cost.typical, audit.accepted) or not ask:
        stage, why = "failed", audit.in_words("which is too many to show the target at a fair cost")
    elif audit.fewest_answers() > left:
        stage, why = "failed", audit.in_words("and the rest of the budget cannot show the target")
    if stage == "asking" and left <= 0:
        stage, why = "failed", "The budget ran out before the audit could decide."

    findings = duel.findings(verdict) | audit.findings()
    findings["answers_needed"] = needed if stage == "asking" else 0
    reasons: dict[int, str] = {}
    for at, reason in ask if stage == "asking" else []:
        reasons.setdefault(int(frozen.items[at]), reason)
    return Review(stage, verdict, list(reasons.items()), covered, labels, 1 - error, findings, why)


def _answered_start(order: Ints, counted: Ints) -> Ints:
    """Draws count in the order drawn, up to the first gap: quick answers are the easy ones."""
    gaps = np.flatnonzero(counted[order] == UNANSWERED)
    return order[: gaps[0]] if len(gaps) else order


class _Duel:
    def __init__(self, frozen: Frozen, counted: Ints) -> None:
        self.frozen = frozen
        self.disputed = frozen.candidate != frozen.baseline
        drawn = _answered_start(frozen.duel_order, counted)
        self.won = counted[drawn] == frozen.candidate[drawn]
        self.lost = counted[drawn] == frozen.baseline[drawn]

    def verdict(self, cost: AuditCost, answered: Mask, answers_left: float) -> str:
        outcomes = self.won.astype(int) - self.lost
        wins = candidate_wins(outcomes, len(self.frozen.duel_order))
        if wins is None:
            return ""
        if wins:
            return "candidate"
        with_them, without = (self._draws(cost, verdict) for verdict in ("baseline", "open"))
        by_hand = (self.disputed & ~answered).sum()
        return (
            "open" if min(without + by_hand, max(answers_left, without)) < with_them else "baseline"
        )

    def outcome(self, verdict: str) -> tuple[Mask, Ints, NDArray[np.float32]]:
        """Which items the batch keeps, their labels, and those labels' estimated errors."""
        frozen = self.frozen
        from_baseline = verdict != "candidate" if verdict else frozen.baseline_leads
        error = frozen.error
        if from_baseline != frozen.baseline_leads:
            right = self.lost if from_baseline else self.won
            error = np.where(self.disputed, 1 - (right.sum() + 1) / (len(right) + 2), error)
        covered = ~self.disputed | (verdict != "open")
        labels = frozen.baseline if from_baseline else frozen.candidate
        return covered, labels, error.astype(np.float32)

    def findings(self, verdict: str) -> dict[str, Any]:
        rows = self.frozen.rows
        return {
            "agreed": int(rows[~self.disputed].sum()),
            "disputed": int(rows[self.disputed].sum()),
            "duel_draws": len(self.won),
            "candidate_right": int(self.won.sum()),
            "baseline_right": int(self.lost.sum()),
            "verdict": verdict,
        }

    def _draws(self, cost: AuditCost, verdict: str) -> float:
        covered, _, error = self.outcome(verdict)
        rows = self.frozen.rows * covered
        return float(cost.draws(error @ rows / max(rows.sum(), 1), rows.sum()))


class _Audit:
    def __init__(
        self,
        frozen: Frozen,
        cost: AuditCost,
        covered: Mask,
        accepted: Mask,
        labels: Ints,
        error: NDArray[np.float32],
        said: Ints,
        counted: Ints,
    ) -> None:
        self.frozen, self.cost, self.labels = frozen, cost, labels
        self.rows = frozen.rows * covered
        self.accepted_rows = frozen.rows * accepted
        self.total, self.accepted = max(int(self.rows.sum()), 1), int(self.accepted_rows.sum())
        self.order = frozen.audit_order[covered[frozen.audit_order]]
        self.drawn = _answered_start(self.order, counted)
        self.wrong = counted[self.drawn] != labels[self.drawn]
        # From the frozen scores alone: the mixture may not move with any answer.
        self.expected = float(frozen.error @ self.rows) / self.total
        self.bound = error_bound(
            self.wrong, self.total, risk=frozen.risk, allowed=cost.allowed, expected=self.expected
        )
        # Only a blind answer proves an error. Rows labelled otherwise just leave the accepted.
        self.known = int(self.rows[(said != UNANSWERED) & (said != labels)].sum())
        self.errors_left = self.bound - self.known
        self.allowance = cost.allowed * self.accepted

        # Finding an error lowers `errors_left` as surely as a tighter bound does.
        doubtful = np.flatnonzero(accepted & (said == UNANSWERED) & (error > 2 * cost.allowed))
        gain = (error[doubtful] - cost.allowed) * frozen.rows[doubtful]
        best = np.argsort(-gain, kind="stable")[: int(PATIENCE * cost.typical)]
        self.doubtful, self.gains = doubtful[best], np.append(0, np.cumsum(gain[best]))

    def next_steps(self, said: Ints) -> tuple[int, list[tuple[int, str]]]:
        """About how many more answers are needed, and the cheapest way to them first."""
        draws, checks = self._cheapest(0.5)
        waiting = self.order[said[self.order] == UNANSWERED][:QUEUE].tolist()
        draws = min(draws, PATIENCE * self.cost.typical)
        ask = [(at, "audit") for at in waiting]
        # Always a few draws first, so that a skipped or undone one is never left behind.
        after = max(int(draws), 2)
        ask[after:after] = [(at, "uncertain") for at in self.doubtful[:checks].tolist()]
        return max(round(draws + checks), 1), ask[:QUEUE]

    def fewest_answers(self) -> float:
        """What passing would still take if the batch is rather better than it looks."""
        return sum(self._cheapest(0.2)) if self.errors_left >= 0 else np.inf

    def in_words(self, clause: str) -> str:
        return f"{self.wrong.sum()} of {len(self.wrong)} audited labels were wrong, {clause}."

    def findings(self) -> dict[str, Any]:
        frozen = self.frozen
        size = int(frozen.classes.max()) + 1 - (first := int(frozen.classes.min()))

        def by_class(at: Ints | slice, weights: NDArray[Any] | None) -> Ints:
            counts = np.bincount(self.labels[at] - first, weights, size)
            return counts[frozen.classes - first].astype(int)

        columns = {
            "id": frozen.classes,
            "accepted": by_class(slice(None), self.accepted_rows),
            "draws": by_class(self.drawn, None),
            "errors": by_class(self.drawn, self.wrong),
            "estimated_share_kept": frozen.class_shares.round(3),
        }
        return {
            "target": frozen.target,
            "attempt": frozen.attempt,
            "risk": frozen.risk,
            "rows": int(self.rows.sum()),
            "accepted": self.accepted,
            "draws": len(self.wrong),
            "errors": int(self.wrong.sum()),
            "error_bound": self.bound,
            "errors_known": self.known,
            "accuracy_at_least": 1 - min(max(self.errors_left, 0) / max(self.accepted, 1), 1),
            "classes": [
                dict(zip(columns, row, strict=True))
                for row in zip(*(column.tolist() for column in columns.values()), strict=True)
            ],
        }

    def _cheapest(self, quantile: float) -> tuple[float, int]:
        """The further draws and checks of doubtful items that would pass with the fewest answers."""
        cost, drawn, errors = self.cost, len(self.wrong), int(self.wrong.sum())
        prior = PRIOR_ERRORS / cost.allowed
        wrong = errors + 0.5 + prior * self.expected
        rate = betaincinv(wrong, max(drawn + prior - wrong, 0.5), quantile)
        # The error rate of the whole batch that would just do, apart from what draws take out.
        allowance = (1 - SLACK) * self.allowance + self.known + self.gains
        allowed = np.minimum((allowance - errors + cost.allowed * drawn) / self.total, 0.999)
        more = np.unique(np.geomspace(1, PATIENCE * cost.typical, 40).round())[:, None]
        enough = cost.draws((errors + rate * more) / (drawn + more), self.total, allowed)
        draws = np.where(enough <= drawn + more, more, np.inf).min(axis=0)
        draws[allowance >= self.bound] = 0
        checks = int(np.argmin(draws + np.arange(len(draws))))
        return float(draws[checks]), checks
