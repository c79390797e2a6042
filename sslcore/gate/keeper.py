"""The gate's part in a round: freeze a batch, or say what is in the way."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sslcore.gate import advice, budget
from sslcore.gate.calibration import ErrorCurve
from sslcore.gate.cost import AuditCost
from sslcore.gate.frozen import Frozen, draw_orders
from sslcore.gate.guard import class_chances, lost_chances
from sslcore.gate.plan import TYPICAL_DUEL, Choice, OpenItems, Plan
from sslcore.gate.promise import CLASS_SHARE, DUEL_DRAWS, hunting_queries, risk_of_attempt
from sslcore.gate.sureness import Guesses
from sslcore.gate.track import Scores
from sslcore.state import Goal, Progress

# Until this many predictions have met their answers, the error curve is mostly its prior.
MIN_SCORED = 30
# A pool is not called out of reach before the learner has had a fair chance.
FAIR_CHANCE = 500
FAIR_CHANCE_PER_CLASS = 20
# Nor is a lower target suggested on a model with fewer labels than this.
SOME_CHANCE, SOME_CHANCE_PER_CLASS = 200, 10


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
    probes: list[int] = field(default_factory=list)
    """Items to ask about first, and blind, to learn how large the batch may be."""


def missing_classes(progress: Progress, answers_since_change: int) -> list[int]:
    """Declared classes that nobody has chosen, for as long as they are hunted for."""
    hunting = answers_since_change < hunting_queries(len(progress.classes))
    seen = progress.seen
    return np.flatnonzero(~seen).tolist() if hunting or seen.sum() < 2 else []


class Keeper:
    # Set by `_plan`.
    curve: ErrorCurve
    order: NDArray[np.int64]
    lost: NDArray[np.float32]
    lost_before: NDArray[np.float64]
    class_sizes: NDArray[np.float64]

    def __init__(
        self, progress: Progress, goal: Goal, candidate: Guesses, baseline: Guesses, scores: Scores
    ) -> None:
        self.progress, self.goal, self.scores = progress, goal, scores
        self.baseline_leads = scores.baseline_leads()
        self.leader = baseline if self.baseline_leads else candidate
        self.candidate, self.baseline = candidate.label, baseline.label
        self.left = None if goal.budget is None else max(goal.budget - progress.answers, 0)

    def rule(
        self, missing: list[int], resting: bool, rng: np.random.Generator, stream_rate: float = 0
    ) -> Ruling:
        """`resting` holds back an audit that nobody asked for, shortly after a failed one.

        A stream never ends, so its sure part is audited whenever that costs no more than its rate.
        """
        progress, goal = self.progress, self.goal
        if obstacle := self._too_early(missing):
            return Ruling(obstacle)

        plan = self._plan()
        finish = plan.answers_to_finish() + len(progress.leased)
        tight = self.left is not None and self.left < min(1.15 * finish, plan.count)
        spendable = max((self.left or 0) - len(progress.leased), 0)
        if tight:
            plan, choice, unguarded = self._within_budget(spendable)
        else:
            choice, unguarded = plan.finish(), plan.finish(guarded=False)
        ruling = Ruling("", None, choice.learn, None, plan.forecast(), finish)
        fair = progress.labelled >= max(FAIR_CHANCE, FAIR_CHANCE_PER_CLASS * len(progress.classes))
        far = fair and not tight and plan.out_of_reach() and not np.any(progress.accepted >= 0)
        if goal.audit_now or far or stream_rate:
            part = plan.confident_part(self.left)
            worth = plan.cost.typical / (0.5 if far else min(stream_rate, 0.5) or 1)
            if choice.learn and part.size >= (1 if goal.audit_now else worth):
                choice = part
        if tight and not goal.audit_now:
            ruling.probes = budget.probes(
                self.order, choice, plan.cost.typical, self.scores.fresh_draws(), spendable, rng
            )
        if ruling.probes:
            ruling.advice = "Keep labelling. A few blind answers will show how much can be audited."
            return ruling
        if choice.size and not choice.learn and (goal.audit_now or tight or not resting):
            ruling.frozen = self._freeze(plan, choice, TYPICAL_DUEL if tight else DUEL_DRAWS, rng)
            ruling.advice = "An audit is starting."
            return ruling

        endangered = np.flatnonzero(plan.class_shares(unguarded.size) < CLASS_SHARE)
        if unguarded.size and len(endangered) and unguarded.learn <= 0.2 * progress.labelled:
            ruling.hunt = (self.lost[:, endangered] / self.class_sizes[endangered]).sum(axis=1)
        self._advise(ruling, plan, choice, endangered.tolist(), tight)
        return ruling

    def _within_budget(self, answers: int) -> tuple[Plan, Choice, Choice]:
        """The plan for one last audit, and its best choice with and without the class guard."""
        risk = risk_of_attempt(self.progress.risks, last=True)
        self.curve = self.scores.checked(self.curve, self.baseline_leads, self.leader.scale)
        self.error = self.curve.typical(self.leader.confidence)
        size = self._plan_in_order().within(answers, risk, guarded=False).size
        self.order = budget.threats_last(
            self.order, size, self.lost, self.lost_before, self.class_sizes
        )
        plan = self._plan_in_order()
        return plan, plan.within(answers, risk), plan.within(answers, risk, guarded=False)

    def _advise(
        self, ruling: Ruling, plan: Plan, choice: Choice, endangered: list[int], tight: bool
    ) -> None:
        progress, goal = self.progress, self.goal
        worth_an_audit = plan.count > plan.cost.typical
        error = self.scores.error_of_the_surest(self.baseline_leads, 0.7 * plan.cost.allowed)
        if error and worth_an_audit:
            ruling.suggested_target = advice.reachable_target(error, goal.target)
            ruling.advice = advice.inconsistent(error, goal.target, ruling.suggested_target)
        elif ruling.hunt is not None:
            ruling.advice = advice.endangered(self._names(endangered))
        elif not choice.size and not tight and worth_an_audit:
            if progress.labelled >= max(SOME_CHANCE, SOME_CHANCE_PER_CLASS * len(progress.classes)):
                surer_half = self.error[self.order[: plan.count // 2]]
                ruling.suggested_target = advice.reachable_target(surer_half.mean(), goal.target)
            ruling.advice = advice.not_good_enough(goal.target, ruling.suggested_target)
        else:
            finish = ruling.answers_to_finish or 0
            ruling.advice = advice.outlook(choice, plan.count, finish, budget_is_tight=tight)
        if goal.audit_now:
            ruling.advice = f"No part is sure enough for an audit yet. {ruling.advice}"

    def _too_early(self, missing: list[int]) -> str:
        progress = self.progress
        seen = np.flatnonzero(progress.seen).tolist()
        if self.left == 0:
            return "The budget is spent."
        if not seen:
            return "There are no labels yet. Start labelling."
        if len(seen) == 1:
            return advice.one_class(self._names(seen))
        if missing:
            return advice.missing(self._names(missing))
        if not progress.free().any():
            return "The last open items are with annotators, or were skipped."
        if len(self.scores.right) < MIN_SCORED and not self.goal.audit_now:
            return "Keep labelling. A few more answers will show how good the model is."
        return ""

    def _plan(self) -> Plan:
        progress = self.progress
        confidence = self.leader.confidence
        curve = self.curve = self.scores.error_curve(self.baseline_leads, self.leader.scale)
        self.error = curve.typical(confidence)
        free = np.flatnonzero(progress.free())
        self.order = free[np.argsort(-confidence[free], kind="stable")]

        human, accepted = progress.labels >= 0, np.flatnonzero(progress.accepted >= 0)
        so_far = np.where(human, progress.labels, self.leader.label)
        sizes = np.bincount(so_far, progress.rows, len(progress.classes)).astype(float)
        # Classes that the hunt did not find are beyond any estimate.
        proba = self.leader.proba * progress.seen
        chances = class_chances(proba, curve.cautious(confidence), sizes) * progress.seen
        by_hand = np.bincount(progress.labels[human], progress.rows[human], len(progress.classes))
        self.class_sizes = np.maximum(by_hand + (progress.rows * ~human) @ chances, 1)
        standing = [self.baseline] if self.baseline_leads else [self.candidate, self.baseline]
        self.lost = lost_chances(chances, *standing)
        self.lost *= progress.open_rows[:, None]
        covered = (progress.rows - progress.open_rows)[accepted]
        self.lost_before = covered @ lost_chances(chances[accepted], progress.accepted[accepted])
        return self._plan_in_order()

    def _plan_in_order(self) -> Plan:
        progress = self.progress
        items = OpenItems(
            confidence=self.leader.confidence[self.order],
            rows=progress.open_rows[self.order],
            disputed=(self.candidate != self.baseline)[self.order],
            lost=self.lost[self.order],
            lost_before=self.lost_before,
            class_sizes=self.class_sizes,
        )
        cost = AuditCost(1 - self.goal.target, risk_of_attempt(progress.risks))
        return Plan(items, self.curve, cost, progress.labelled)

    def _freeze(self, plan: Plan, choice: Choice, duel: int, rng: np.random.Generator) -> Frozen:
        size = choice.size
        items = np.sort(self.order[:size])
        rows = self.progress.open_rows[items]
        candidate, baseline = self.candidate[items], self.baseline[items]
        disputed = candidate != baseline
        duel_order, audit_order = draw_orders(rows, disputed, rng)
        return Frozen(
            items=items,
            rows=rows,
            candidate=candidate,
            baseline=baseline,
            disputed=disputed,
            error=self.error[items].astype(np.float32),
            estimate_worth=plan.estimate_worth(size),
            baseline_leads=self.baseline_leads,
            duel_order=duel_order[:duel],
            audit_order=audit_order,
            classes=np.arange(len(self.progress.classes)),
            class_shares=plan.class_shares(size),
            labels=self.progress.labelled,
            target=self.goal.target,
            risks=np.array([*self.progress.risks, choice.risk or plan.cost.risk]),
            horizon=choice.horizon,
        )

    def _names(self, classes: list[int]) -> list[str]:
        return [self.progress.classes[at] for at in classes]
