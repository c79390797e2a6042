"""Choose the next items to ask about, best first, so that any prefix is a good batch."""

import numpy as np

from sslcore.active import scores
from sslcore.active.coverage import cover
from sslcore.active.names import STRATEGIES
from sslcore.features.projection import sample_rows
from sslcore.learner import Model
from sslcore.pool import Pool

__all__ = ["STRATEGIES", "choose"]

_CANDIDATES = 3000
_TAKEN = 4000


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
    count = min(count, len(items))
    if strategy == "random" or count <= 0:
        return rng.permutation(items)[: max(0, count)], ["coverage"] * count
    answered = np.flatnonzero(labels >= 0)
    if strategy == "coverage" or not model.scores:
        worth, reason = np.ones(len(items)), "coverage"
    elif strategy == "committee":
        worth, reason = scores.vote_entropy(model.votes())[items] ** 4, "disagreement"
    else:
        score = getattr(scores, "margin" if strategy == "auto" else strategy)
        power = min(4.0, len(answered) / (5 * model.proba.shape[1])) if strategy == "auto" else 8
        worth, reason = score(model.proba)[items].clip(0) ** power, "uncertain"
    worth = worth + 1e-9
    priority = worth / (1 - rng.random(len(items)))
    order = np.argsort(-priority)
    sample, rest = order[:_CANDIDATES], order[_CANDIDATES:]
    weights = np.maximum(worth[sample], priority[rest[0]] if len(rest) else 0)
    taken = np.r_[answered[sample_rows(len(answered), _TAKEN, rng)], pending]
    points = pool.views.smooth
    spread = 2 * float(points[sample_rows(len(pool), 2000, rng)].var(axis=0).sum()) or 1.0
    picks = cover(points[items[sample]], weights, points[taken], count, 6 / spread)
    return items[np.r_[sample[picks], rest][:count]], [reason] * count
