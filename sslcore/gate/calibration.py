"""How likely a prediction of some confidence is to differ from what people would answer.

The curve is `floor + (1 - floor) * sigmoid(shift + slope * logit(1 - confidence))`. The floor is
what no model removes: slips and ambiguous items. The posterior over the three numbers is kept on
a grid, so that the plan also knows how unsure a batch's error rate is.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

Floats = NDArray[np.float64]

LEVELS = np.linspace(-10, 3, 66)
"""Values of `logit(1 - confidence)` at which the curves are kept."""

_SHIFT, _SLOPE, _FLOOR = (
    axis.reshape(-1, 1)
    for axis in np.meshgrid(
        np.linspace(-3, 3, 25), np.geomspace(0.4, 2.5, 13), np.geomspace(1e-4, 0.3, 22)
    )
)
_CURVES = _FLOOR + (1 - _FLOOR) * expit(_SHIFT + _SLOPE * LEVELS) * 0.999
_LOG_PRIOR = (-0.5 * _SHIFT**2 - 0.5 * (np.log(_SLOPE) / 0.35) ** 2).ravel()
_SAMPLES = 200


@dataclass(frozen=True)
class ErrorCurve:
    curves: Floats
    """Equally likely curves, one a row, over `LEVELS`."""
    floors: Floats

    def error(self, confidence: NDArray[np.floating]) -> Floats:
        return np.interp(_level(confidence), LEVELS, self.curves.mean(axis=0))


def level_index(confidence: NDArray[np.floating]) -> NDArray[np.intp]:
    step = LEVELS[1] - LEVELS[0]
    return np.round((_level(confidence) - LEVELS[0]) / step).astype(np.intp)


def fit_error_curve(confidence: Floats, wrong: NDArray[np.bool_], weights: Floats) -> ErrorCurve:
    """From predictions that were made before their answers came."""
    at = level_index(confidence)
    errors = np.bincount(at, weights * wrong, len(LEVELS))
    right = np.bincount(at, weights * ~wrong, len(LEVELS))
    posterior = softmax(_LOG_PRIOR + np.log(_CURVES) @ errors + np.log1p(-_CURVES) @ right)
    picks = np.searchsorted(np.cumsum(posterior), (np.arange(_SAMPLES) + 0.5) / _SAMPLES)
    return ErrorCurve(_CURVES[picks], _FLOOR[picks, 0])


def _level(confidence: NDArray[np.floating]) -> Floats:
    doubt = np.clip(1 - confidence.astype(np.float64), 1e-12, 1 - 1e-12)
    return np.clip(logit(doubt), LEVELS[0], LEVELS[-1])
