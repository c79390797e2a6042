"""The model's estimate of how many of its items each class would lose to wrong accepted labels.

An audit bounds the errors of a batch as a whole, and a rare class can vanish within that bound.
"""

import numpy as np
from numpy.typing import NDArray

from sslcore.types import Floats

# A model gives every class some small chance everywhere. For a class under this share of the pool,
# those add up to many times its size, and one stray answer would hold up the gate for good.
TINY_CLASS = 0.01
SMALL_CHANCE = 0.05


def class_chances(proba: NDArray[np.float32], error: Floats, sizes: Floats) -> NDArray[np.float32]:
    """`proba` with each row's top class at `1 - error`, and the others sharing the rest.

    `sizes` are the rows that each class has so far, answered or predicted. A tiny class's small
    chances shrink with its size, so that it is guarded like one of `TINY_CLASS`.
    """
    top = np.arange(len(proba)), proba.argmax(axis=1)
    chances = proba + np.float32(1e-12)
    chances[top] = 0
    chances *= (error / np.maximum(chances.sum(axis=1), 1e-30))[:, None]
    tiny = np.minimum(sizes / (TINY_CLASS * sizes.sum()), 1).astype(np.float32)
    chances *= np.where(chances < SMALL_CHANCE, tiny, 1)
    chances[top] = 1 - error
    return chances


def lost_chances(chances: NDArray[np.float32], *labels: NDArray[np.int64]) -> NDArray[np.float32]:
    """Each item's chance to be of a class that it may not get, if any of `labels` may stand."""
    lost = chances.copy()
    agreed = np.flatnonzero(np.all(np.equal(labels, labels[0]), axis=0))
    lost[agreed, labels[0][agreed]] = 0
    return lost


def threats(lost: NDArray[np.float32], allowed: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Few items without which no class would lose more than `allowed`: its likeliest losses."""
    out = np.zeros(len(lost), bool)
    for endangered in np.flatnonzero(lost.sum(axis=0) > allowed):
        losses = lost[:, endangered] * ~out
        order = np.argsort(losses, kind="stable")
        out[order[np.cumsum(losses[order], dtype=float) > max(allowed[endangered], 0)]] = True
    return out
