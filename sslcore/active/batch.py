"""A round's queries: the strategy's choices, with spot checks and class hunting mixed in."""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sslcore.active.hunting import likeliest, unexplored
from sslcore.active.strategies import choose
from sslcore.active.synthesis import can_synthesise, nearest_to_boundary
from sslcore.learner import Model
from sslcore.pool import Pool
from sslcore.state import Goal, Progress

SPOT_CHECK_SHARE = 0.1
# Before this many labels, or as many as there are classes, a spot check would measure nothing.
SPOT_CHECKS_FROM = 20
HUNTING_SHARE = 0.5
# Coverage finds ordinary classes by itself within this many labels a class.
HUNT_FROM_PER_CLASS = 5
BOUNDARY_SHARE = 0.2
SUGGESTIONS = 5

Picks = deque[tuple[int, str]]


@dataclass(frozen=True)
class Ask:
    item: int
    reason: str
    suggestions: list[tuple[int, float]]
    """Classes and their probabilities, likeliest first. Empty for a blind query."""


def next_queries(
    pool: Pool,
    model: Model,
    proba: NDArray[np.float32],
    progress: Progress,
    goal: Goal,
    count: int,
    missing: list[int],
    hunt: NDArray[np.float32] | None,
    rng: np.random.Generator,
) -> list[Ask]:
    """Any start of the list is a good batch. `proba` gives the suggestions."""
    free = progress.free()
    count = min(count, int(free.sum()))

    # Drawn first, from all open rows, so that they stand for the pool.
    checking = progress.labelled >= max(SPOT_CHECKS_FROM, len(progress.classes))
    slots = (np.arange(count + 1) * SPOT_CHECK_SHARE * checking + rng.random()).astype(int)
    is_check = np.diff(slots) > 0
    weights = progress.open_rows * free / max(progress.open_rows[free].sum(), 1)
    checks = rng.choice(len(free), is_check.sum(), replace=False, p=weights) if count else []
    free[checks] = False
    rest = count - len(checks)

    special = _special(pool, model, progress, goal, free, rest, missing, hunt, rng)
    free[[item for item, _ in special]] = False
    items, reasons = choose(
        pool,
        model,
        progress.labels,
        rest - len(special),
        strategy=goal.strategy,
        available=free,
        pending=progress.leased,
        rng=rng,
    )
    chosen = _interleave(list(zip(items.tolist(), reasons, strict=True)), special)
    blind: Picks = deque((int(item), "spot_check") for item in checks)
    picks = [(blind if check else chosen).popleft() for check in is_check]
    informed = bool(np.ptp(proba[[item for item, _ in picks]], axis=0).any()) if picks else False
    return [ask(*pick, proba) if informed else Ask(*pick, []) for pick in picks]


def ask(item: int, reason: str, proba: NDArray[np.float32]) -> Ask:
    """With the likeliest classes as suggestions, unless it is a spot check or there is no clue."""
    blind = reason == "spot_check" or not np.ptp(proba[item])
    best = [] if blind else np.argsort(-proba[item], kind="stable")[:SUGGESTIONS].tolist()
    return Ask(item, reason, [(at, round(float(proba[item, at]), 3)) for at in best])


def _special(
    pool: Pool,
    model: Model,
    progress: Progress,
    goal: Goal,
    free: NDArray[np.bool_],
    count: int,
    missing: list[int],
    hunt: NDArray[np.float32] | None,
    rng: np.random.Generator,
) -> list[tuple[int, str]]:
    share, reason = int(HUNTING_SHARE * count), "rare_class"
    items: list[int] = []
    if hunt is not None:
        items = likeliest(hunt, free, share)
    elif missing and progress.labelled >= HUNT_FROM_PER_CLASS * len(progress.classes):
        if model.names is not None:
            items = likeliest(model.proba[:, missing].sum(axis=1), free, share // 2)
        items += unexplored(pool, progress.labels >= 0, free, share - len(items), rng)
    elif goal.synthesis and not can_synthesise(pool) and progress.seen.sum() > 1:
        wanted, reason = int(BOUNDARY_SHARE * count), "uncertain"
        near = nearest_to_boundary(pool, model, progress.labels, wanted, available=free, rng=rng)
        items = near.tolist()
    return [(item, reason) for item in dict.fromkeys(items)]


def _interleave(*lists: list[tuple[int, str]]) -> Picks:
    """Each list in its own order, spread evenly over the whole."""
    placed = [((at + 0.5) / len(picks), pick) for picks in lists for at, pick in enumerate(picks)]
    return deque(pick for _, pick in sorted(placed))
