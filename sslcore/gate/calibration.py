"""How likely a prediction of some confidence is to differ from what people would answer.

The curve is `floor + (1 - floor) * sigmoid(shift + slope * logit(1 - confidence))`. The floor is
what no model removes: slips and ambiguous items. Items that a strategy picked are harder than
random ones of the same confidence, by an unknown further shift. The posterior over the four numbers
is kept on a grid, so that the plan also knows how unsure a batch's error rate is.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

from sslcore.types import Floats

LEVELS = np.linspace(-10, 3, 53)
"""Values of `logit(1 - confidence)` at which the curves are kept."""

# The prior. It is broad enough for any data set to overrule, and centred where runs on a dozen
# public ones fell: the learner's confidence errs on the low side, far from its boundaries.
TYPICAL_FLOOR = 0.0035
TYPICAL_SLOPE = 1.4
TYPICAL_HARDER = 0.9
CAUTIOUS_FLOOR = 0.9
_SAMPLES = 200


@dataclass(frozen=True)
class ErrorCurve:
    curves: Floats
    """Equally likely curves, one a row, over `LEVELS`."""
    floors: Floats

    def cautious(self, confidence: NDArray[np.floating]) -> Floats:
        """With the floor as high as it may well be. A rare class hides in it unseen."""
        margin = max(np.quantile(self.floors, CAUTIOUS_FLOOR) - self.floors.mean(), 0)
        return np.minimum(
            np.interp(_level(confidence), LEVELS, self.curves.mean(axis=0)) + margin, 1
        )

    def typical(self, confidence: NDArray[np.floating]) -> Floats:
        """Lower than the mean, which a few unlikely curves pull up."""
        return np.interp(_level(confidence), LEVELS, np.sqrt(self.curves).mean(axis=0) ** 2)


def level_index(confidence: NDArray[np.floating]) -> NDArray[np.intp]:
    step = LEVELS[1] - LEVELS[0]
    return np.round((_level(confidence) - LEVELS[0]) / step).astype(np.intp)


def fit_error_curve(
    confidence: NDArray[np.floating],
    wrong: NDArray[np.bool_],
    random: NDArray[np.bool_],
    weights: Floats,
) -> ErrorCurve:
    """From predictions that were made before their answers came."""
    curves, floors, log_prior, log_likelihoods = _grid()
    cells = (2 * random + wrong) * len(LEVELS) + level_index(confidence)
    counts = np.bincount(cells, weights, 4 * len(LEVELS)).astype(np.float32)
    posterior = np.cumsum(softmax(log_prior + log_likelihoods @ counts))
    picks = np.searchsorted(posterior, (np.arange(_SAMPLES) + 0.5) / _SAMPLES)
    return ErrorCurve(curves[picks], floors[picks])


@cache
def _grid() -> tuple[Floats, Floats, Floats, NDArray[np.float32]]:
    axes = (
        np.geomspace(2e-4, 0.4, 24),
        np.linspace(-0.6, 0.6, 9),
        np.linspace(-2.5, 2.5, 21),
        TYPICAL_HARDER + np.array([-0.5, 0, 0.5]),
    )
    floor, stretch, shift, harder = (a.reshape(-1, 1) for a in np.meshgrid(*axes, indexing="ij"))
    # The floor's prior has heavy tails: some annotators are far less consistent than most.
    log_prior = -2.5 * np.log1p(np.log(floor / TYPICAL_FLOOR) ** 2 / 2.3)
    log_prior -= 0.5 * ((shift / 0.7) ** 2 + (stretch / 0.2) ** 2)
    logits = shift + TYPICAL_SLOPE * np.exp(stretch) * LEVELS
    random = floor + (0.999 - floor) * expit(logits)
    picked_floor = floor + np.minimum(floor, 0.02)
    picked = picked_floor + (0.999 - picked_floor) * expit(logits + harder)
    log_likelihoods = np.log(np.hstack([1 - picked, picked, 1 - random, random]), dtype=np.float32)
    return random, floor.ravel(), log_prior.ravel(), log_likelihoods


def _level(confidence: NDArray[np.floating]) -> Floats:
    doubt = np.clip(1 - confidence.astype(np.float64), 1e-12, 1 - 1e-12)
    return np.clip(logit(doubt), LEVELS[0], LEVELS[-1])
