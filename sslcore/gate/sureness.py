"""How sure a prediction is, for ranking items into a batch."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, logit

STEPS = 3
NEIGHBOURS_SHARE = 0.45


@dataclass(frozen=True)
class Guesses:
    """One model's predictions for every item."""

    proba: NDArray[np.float32]
    label: NDArray[np.int64]
    confidence: NDArray[np.float32]
    scale: float
    """The log-odds of a typical unanswered item. It swings from round to round as a whole."""


def guesses(
    proba: NDArray[np.float32], labels: NDArray[np.int64], walk: sparse.csr_array
) -> Guesses:
    """Confidence averages the log-odds of an item's own class there and a few steps along `walk`.

    A model is often sure of a lone item that it has wrong, but rarely of all its surroundings too.
    """
    items, label = np.arange(len(proba)), proba.argmax(axis=1)
    nearby = proba.copy()
    nearby[labels >= 0] = 0
    nearby[labels >= 0, labels[labels >= 0]] = 1
    for _ in range(STEPS):
        nearby = walk @ nearby
    own, around = (logit(each[items, label].clip(1e-6, 1 - 1e-6)) for each in (proba, nearby))
    odds = own + NEIGHBOURS_SHARE * (around - own)
    scale = float(np.median(odds[labels < 0])) if np.any(labels < 0) else 0
    return Guesses(proba, label, expit(odds), max(scale, 0.5))
