"""The gate's part in a round: freeze a batch, or say what is in the way."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sslcore.gate.cost import AuditCost
from sslcore.gate.frozen import Frozen, draw_orders
from sslcore.gate.guard import class_chances, lost_chances
from sslcore.gate.plan import Choice, OpenItems, Plan
from sslcore.gate.promise import CLASS_SHARE, hunting_queries, risk_of_attempt
from sslcore.gate.track import Scores
from sslcore.state import Goal, Progress

Proba = NDArray[np.float32]

# Until this many predictions have met their answers, the error curve is mostly its prior.
MIN_SCORED = 30
# A pool is not called out of reach before the learner has had a fair chance.
FAIR_CHANCE = 500
FAIR_CHANCE_PER_CLASS = 20
TARGETS = (0.99, 0.98, 0.97, 0.95, 0.93, 0.9, 0.85, 0.8, 0.75, 0.7, 0.6, 0.5)


@dataclass
class Ruling:
    advice: str
    frozen: Frozen | None = None
    learn: int | None = None
    """About how many more answers should come before an audit."""
    hunt: NDArray[np.float32] | None = None
    """How much asking about each item would help a class that holds up the gate."""
    forecast: list[tuple[int, int]] = field(default_factory=list)
    answers_to_finish: int | None = None
    suggested_target: float | None = None


def missing_classes(progress: Progress, answers_since_change: int) -> list[int]:
    """Declared classes that nobody has chosen, for as long as they are hunted for."""
    hunting = answers_since_change < hunting_queries(len(progress.classes))
    seen = progress.seen
    return np.flatnonzero(~seen).tolist() if hunting or seen.sum() < 2 else []


class Keeper:
    def __init__(
        self, progress: Progress, goal: Goal, candidate: Proba, baseline: Proba, scores: Scores
    ) -> None:
        self.progress, self.goal, self.scores = progress, goal, scores
        self.baseline_leads = scores.baseline_leads()
        self.proba = baseline if self.baseline_leads else candidate
        self.candidate, self.baseline = candidate.argmax(axis=1), baseline.argmax(axis=1)
        self.left = None if goal.budget is None else max(goal.budget - progress.answers, 0)

    def rule(self, missing: list[int], resting: bool, rng: np.random.Generator) -> Ruling:
        """`resting` holds back an audit that nobody asked for, shortly after a failed one."""
        progress, goal = self.progress, self.goal
        if not progress.labelled:
            return Ruling("There are no labels yet. Start labelling.")
        if progress.seen.sum() < 2:
            only = self._names(np.flatnonzero(progress.seen).tolist())
            return Ruling(f"Every answer so far is {only}. Keep labelling: one class only "
                          "gives the model nothing to tell apart.")  # fmt: skip
        if missing:
            return Ruling(f"Keep labelling. Before any audit, queries look for {self._names(missing)}"
                          ", which nobody has chosen yet.")  # fmt: skip
        if not progress.free().any():
            return Ruling("The last open items are with annotators.")
        if len(self.scores.right) < MIN_SCORED and not goal.audit_now:
            return Ruling("Keep labelling. A few more answers will show how good the model is.")

        plan = self._plan()
        finish = plan.answers_to_finish() + len(progress.leased)
        tight = self.left is not None and self.left < min(1.15 * finish, plan.count)
        choice, unguarded = (
            plan.within(self.left or 0, guarded=guarded) if tight else plan.finish(guarded=guarded)
            for guarded in (True, False)
        )
        ruling = Ruling("", None, choice.learn, None, plan.forecast(), finish)
        fair = progress.labelled >= max(FAIR_CHANCE, FAIR_CHANCE_PER_CLASS * len(progress.classes))
        far = fair and not tight and plan.out_of_reach() and not np.any(progress.accepted >= 0)
        if goal.audit_now or far:
            part = plan.confident_part(self.left)
            if choice.learn and part.size >= (1 if goal.audit_now else 2 * plan.cost.typical):
                choice = part
        if not choice.learn and (goal.audit_now or tight or not resting):
            ruling.frozen = self._freeze(plan, choice.size, rng)
            ruling.advice = "An audit is starting."
            return ruling

        endangered = np.flatnonzero(plan.class_shares(unguarded.size) < CLASS_SHARE)
        if unguarded.size and len(endangered) and unguarded.learn <= 0.2 * progress.labelled:
            ruling.hunt = (self.lost[:, endangered] / self.class_sizes[endangered]).sum(axis=1)
            ruling.advice = (
                f"Keep labelling. An audit now could lose over {1 - CLASS_SHARE:.0%} of "
                f"{self._names(endangered.tolist())}, so queries look for more of those first."
            )
        else:
            self._advise(ruling, plan, choice, tight)
        if goal.audit_now:
            ruling.advice = f"No part is sure enough for an audit yet. {ruling.advice}"
        return ruling

    def _plan(self) -> Plan:
        progress = self.progress
        confidence = self.proba.max(axis=1)
        curve = self.scores.error_curve(self.baseline_leads)
        self.error = curve.error(confidence)
        free = np.flatnonzero(progress.free())
        self.order = free[np.argsort(-confidence[free], kind="stable")]

        # Classes that the hunt did not find are beyond any estimate.
        chances = class_chances(self.proba * progress.seen, self.error) * progress.seen
        human, accepted = progress.labels >= 0, np.flatnonzero(progress.accepted >= 0)
        by_hand = np.bincount(progress.labels[human], progress.rows[human], len(progress.classes))
        self.class_sizes = np.maximum(by_hand + (progress.rows * ~human) @ chances, 1)
        standing = [self.baseline] if self.baseline_leads else [self.candidate, self.baseline]
        self.lost = lost_chances(chances, *standing)
        self.lost *= progress.open_rows[:, None]
        covered = (progress.rows - progress.open_rows)[accepted]
        items = OpenItems(
            confidence=confidence[self.order],
            rows=progress.open_rows[self.order],
            disputed=(self.candidate != self.baseline)[self.order],
            lost=self.lost[self.order],
            lost_before=covered @ lost_chances(chances[accepted], progress.accepted[accepted]),
            class_sizes=self.class_sizes,
        )
        cost = AuditCost(1 - self.goal.target, risk_of_attempt(progress.attempts + 1))
        return Plan(items, curve, cost, progress.labelled)

    def _freeze(self, plan: Plan, size: int, rng: np.random.Generator) -> Frozen:
        items = np.sort(self.order[:size])
        rows = self.progress.open_rows[items]
        candidate, baseline = self.candidate[items], self.baseline[items]
        duel_order, audit_order = draw_orders(rows, candidate != baseline, rng)
        return Frozen(
            items=items,
            rows=rows,
            candidate=candidate,
            baseline=baseline,
            error=self.error[items].astype(np.float32),
            estimate_worth=plan.estimate_worth(size),
            baseline_leads=self.baseline_leads,
            duel_order=duel_order,
            audit_order=audit_order,
            classes=np.arange(len(self.progress.classes)),
            class_shares=plan.class_shares(size),
            labels=self.progress.labelled,
            target=self.goal.target,
            attempt=self.progress.attempts + 1,
        )

    def _advise(self, ruling: Ruling, plan: Plan, choice: Choice, tight: bool) -> None:
        allowed, surest = plan.cost.allowed, plan.surest_error()
        if np.quantile(surest, 0.1) > 0.7 * allowed and plan.count > plan.cost.typical:
            # An audit of ordinary length passes a batch with about half the allowed errors.
            reachable = [
                t for t in TARGETS if t < self.goal.target and 1 - t >= 1.6 * surest.mean()
            ]
            ruling.suggested_target = reachable[0] if reachable else None
            ruling.advice = (
                f"Even the surest open predictions differ from people's answers about "
                f"{surest.mean():.0%} of the time, too often for a target of "
                f"{self.goal.target * 100:g}%. The classes may overlap, or answers may be "
                "inconsistent. "
            ) + (
                f"Go on by hand, or lower the target to {reachable[0]:.0%}."
                if reachable
                else "Keep labelling."
            )
        elif not choice.size:
            ruling.advice = (
                "Keep labelling. No audit would pass within the budget as things stand."
                if tight
                else f"Keep labelling. For now, the {plan.count:,} open items look cheaper to "
                "label by hand than to audit."
            )
        elif tight:
            ruling.advice = (
                f"Keep labelling. In about {_round(choice.learn)} answers, the rest of the budget "
                f"goes to an audit of the {_round(choice.size)} surest items."
            )
        else:
            ruling.advice = (
                f"Keep labelling. About {_round(ruling.answers_to_finish or 0)} more answers should "
                "finish the data set, the audit included."
            )

    def _names(self, classes: list[int]) -> str:
        names = ", ".join(f"“{self.progress.classes[at]}”" for at in classes[:3])
        return names + (f" and {len(classes) - 3} more" if len(classes) > 3 else "")


def _round(count: int) -> str:
    return f"{int(float(f'{max(count, 1):.2g}')):,}"
