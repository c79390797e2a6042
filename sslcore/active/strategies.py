"""Choose the next items to ask about, best first, so that any prefix is a good batch."""

import numpy as np

from sslcore.active import scores
from sslcore.active.coverage import cover
from sslcore.active.names import STRATEGIES
from sslcore.arrays import in_blocks
from sslcore.features.projection import sample_rows
from sslcore.learner import Model
from sslcore.pool import Pool

__all__ = ["STRATEGIES", "choose"]

_CANDIDATES = 1500
_PLANNED = 600  # Queries beyond these follow in the order sampled.
_TAKEN = 2000
# `auto` leans fully on uncertainty from this many answers a class.
_ANSWERS_TO_SHARPEN = 10
_ANSWERS_TO_TRY_NAMES = 20
_SCORES = {
    "auto": scores.margin,
    "least_confident": scores.least_confident,
    "margin": scores.margin,
    "entropy": scores.entropy,
}


def choose(
    pool: Pool,
    model: Model,
    labels: np.ndarray,
    count: int,
    *,
    strategy: str = "auto",
    available: np.ndarray,
    pending: np.ndarray,
    rng: np.random.Generator,
) -> tuple[np.ndarray, list[str]]:
    """Up to `count` different items, and why each is asked. `pending` items are being answered."""
    if strategy not in STRATEGIES:
        raise ValueError(
            f"There is no strategy {strategy!r}. Choose one of: {', '.join(STRATEGIES)}."
        )
    pending = np.asarray(pending, dtype=np.int64)
    free = available & (labels < 0)
    free[pending] = False
    items = np.flatnonzero(free)
    count = max(0, min(count, len(items)))
    if strategy == "random" or not count:
        return rng.permutation(items)[:count], ["coverage"] * count

    answered = np.flatnonzero(labels >= 0)
    doubt, power, reason = _doubt(model, strategy, len(answered))
    doubt = doubt[items].astype(float).clip(1e-4)
    doubt /= doubt.max()
    # Priority sampling: doubtful items are surely in, and each other one stands for its like.
    priority = doubt**power / (1 - rng.random(len(items)))
    order = np.argsort(-priority)
    sample, rest = order[:_CANDIDATES], order[_CANDIDATES:]
    matter = np.maximum(doubt[sample] ** power, priority[rest[0]] if len(rest) else 0)

    taken = np.r_[answered[sample_rows(len(answered), _TAKEN, rng)], pending[-_TAKEN:]]
    spread = np.sqrt(_points(pool, sample_rows(len(pool), 2000, rng)).var(axis=0).sum()) or 1.0
    picks = cover(
        _points(pool, items[sample]) / spread,
        matter,
        doubt[sample] ** max(power / 2, min(power, 1)),
        _points(pool, taken) / spread,
        min(count, _PLANNED),
    )
    return items[np.r_[sample[picks], np.delete(order, picks)][:count]], [reason] * count


def _doubt(model: Model, strategy: str, answers: int) -> tuple[np.ndarray, float, str]:
    """Each item's score, the power that weighs it against coverage, and the reason."""
    if strategy == "coverage" or not model.scores:
        return np.ones(len(model.proba)), 0, "coverage"
    if strategy == "committee":
        return scores.vote_entropy(model.votes()), 4, "disagreement"
    doubt = in_blocks(_SCORES[strategy], model.proba)
    if strategy != "auto":
        return doubt, 8, "uncertain"
    # Class names already cover the pool roughly, so once they have been tried, doubt counts more.
    head_start = 0.6 if model.names and answers >= _ANSWERS_TO_TRY_NAMES else 0
    power = 2 * min(1, head_start + answers / (_ANSWERS_TO_SHARPEN * model.proba.shape[1]))
    return doubt, power, "uncertain" if power >= 0.5 else "coverage"


def _points(pool: Pool, items: np.ndarray) -> np.ndarray:
    return pool.views.smooth[items] + 0.7 * pool.views.dense[items]
