"""Queries that look for a class, where the others look for a better boundary."""

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import pairwise_distances_argmin_min

from sslcore.pool import Pool

_SAMPLE = 20_000


def likeliest(chance: NDArray[np.floating], free: NDArray[np.bool_], count: int) -> list[int]:
    items = np.flatnonzero(free)
    return items[np.argsort(-chance[items], kind="stable")[:count]].tolist()


def unexplored(
    pool: Pool,
    asked: NDArray[np.bool_],
    free: NDArray[np.bool_],
    count: int,
    rng: np.random.Generator,
) -> list[int]:
    """Farthest first, on smoothed features: a small distant cluster beats a lone odd item."""
    items = rng.permutation(np.flatnonzero(free))[:_SAMPLE]
    if not len(items) or not asked.any():
        return []
    points = pool.views.smooth[items]
    gaps = pairwise_distances_argmin_min(points, pool.views.smooth[asked][-_SAMPLE:])[1]
    picks = []
    for _ in range(min(count, len(items))):
        pick = int(gaps.argmax())
        picks.append(int(items[pick]))
        gaps = np.minimum(gaps, np.linalg.norm(points - points[pick], axis=1))
        gaps[pick] = -1
    return picks
