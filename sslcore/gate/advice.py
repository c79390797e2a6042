"""What the owner is told while no audit runs."""

from typing import TYPE_CHECKING

from sslcore.gate.promise import CLASS_SHARE

if TYPE_CHECKING:  # The web process uses this module, and has no need of scipy.
    from sslcore.gate.plan import Choice

TARGETS = (0.99, 0.98, 0.97, 0.95, 0.93, 0.9, 0.85, 0.8, 0.75, 0.7, 0.6, 0.5)

NOTHING_FLAGGED = (
    "No arrival waits for a person. The others stay open until there are enough for an audit; "
    "to label them sooner, choose Audit now or turn the stream off."
)


def one_class(names: list[str]) -> str:
    return (
        f"Every answer so far is {_listed(names)}. Keep labelling: one class only gives the model "
        "nothing to tell apart."
    )


def missing(names: list[str]) -> str:
    return (
        f"Keep labelling. Nobody has chosen {_listed(names)} yet, so the next questions look for "
        "such items before an audit starts."
    )


def endangered(names: list[str]) -> str:
    return (
        f"Keep labelling. The model may still miss over {1 - CLASS_SHARE:.0%} of the items of "
        f"{_listed(names)}, so the next questions look for those before an audit starts."
    )


def reachable_target(error: float, target: float) -> float | None:
    """The highest lower target that allows twice this error rate, as an ordinary audit needs."""
    return next((lower for lower in TARGETS if lower < target and 1 - lower >= 2 * error), None)


def inconsistent(error: float, target: float, reachable: float | None) -> str:
    way_out = f"Go on by hand, or lower the target to {reachable:.0%}." if reachable else ""
    return (
        f"Even the surest open predictions differ from people's answers about {error:.0%} of the "
        f"time, too often for a target of {target * 100:g}%. The classes may overlap, or answers "
        f"may be inconsistent. {way_out or 'Keep labelling.'}"
    )


def not_good_enough(target: float, reachable: float | None) -> str:
    way_out = f" At {reachable:.0%}, it could label a part of the rest." if reachable else ""
    return (
        "Keep labelling. The model is not yet right often enough for an audit at "
        f"{target * 100:g}% to save answers.{way_out}"
    )


def outlook(choice: "Choice", open_items: int, to_finish: int, *, budget_is_tight: bool) -> str:
    if budget_is_tight and choice.size:
        plan = (
            f"In about {_roughly(choice.learn)} answers, the rest of the budget goes to an audit "
            f"of the {_roughly(choice.size)} surest items."
        )
    elif budget_is_tight:
        plan = "As things stand, no audit would pass. Raise the budget or lower the target."
    elif choice.size:
        plan = f"At a rough guess, {_roughly(to_finish)} more answers finish it, audit included."
    else:
        plan = f"For now, the {open_items:,} open items look cheaper to label than to audit."
    return f"Keep labelling. {plan}"


def _listed(names: list[str]) -> str:
    shown = ", ".join(f"“{name}”" for name in names[:3])
    return shown + (f" and {len(names) - 3} more" if len(names) > 3 else "")


def _roughly(count: int) -> str:
    return f"{int(float(f'{max(count, 1):.2g}')):,}"
