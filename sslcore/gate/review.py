"""Where a frozen batch stands, given all answers since it was frozen, and what to ask next.

A review keeps no state but the duel's verdict, so it can be repeated after every answer or undo,
before the certificate and after it.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from sslcore.gate.audit import Audit, Batch
from sslcore.gate.duel import Duel
from sslcore.gate.frozen import UNANSWERED, UNCLEAR, Frozen
from sslcore.gate.route import Route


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
    stage: Literal["asking", "passed", "failed"]
    verdict: str
    """Whose labels stand on disputed rows: "candidate", "baseline", "open", or "" until decided."""
    batch: Batch
    findings: dict[str, Any]
    """The evidence in plain numbers."""
    ask: list[tuple[int, str]] = field(default_factory=list)
    """Items to ask about blind, in order, each with its reason."""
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
    left = np.inf if answers_left is None or passed_before else answers_left

    duel = Duel(frozen, counted)
    verdict = verdict or duel.verdict(answered, left)
    batch = duel.outcome(verdict)
    reopened = np.isin(batch.labels, list(evidence.archived))
    batch = replace(batch, covered=batch.covered & ~reopened)
    audit = Audit(frozen, batch, batch.covered & ~answered, said, counted)
    # A win stands only while its answers do; an undo reopens the duel.
    settled = bool(duel.wins) if verdict == "candidate" else bool(verdict)
    findings = duel.findings(verdict) | audit.findings() | {"answers_needed": 0}
    if settled and audit.passes(passed_before=passed_before):
        return Review("passed", verdict, batch, findings)

    route = Route(audit)
    needed, ask = route.next_steps()
    if not settled:
        ask = [(at, "duel") for at in frozen.duel_order if said[at] == UNANSWERED] + ask
    why = ""
    if left <= 0:
        why = "The budget ran out before the audit could decide."
    elif verdict == "candidate" and duel.wins is False:
        why = "After corrected answers, the model no longer beats the baseline."
    elif route.outgrown():
        why = "So few of its items are left that labelling them is quicker than auditing them."
    elif not ask or (settled and route.disappoints() and route.hopeless(left)):
        within = "at a fair cost" if left > route.limit else "within the budget"
        why = (
            f"{audit.errors} of {audit.draws} audited labels were wrong, too many to show the "
            f"target {within}."
        )
    if why:
        return Review("failed", verdict, batch, findings, why=why)
    reasons: dict[int, str] = {}
    for at, reason in ask:
        reasons.setdefault(int(frozen.items[at]), reason)
    findings["answers_needed"] = needed
    return Review("asking", verdict, batch, findings, list(reasons.items()))
