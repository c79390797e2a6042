"""The last step to probabilities: correct the odds that the likeliest class is right.

Blended log-odds keep growing away from the boundary, but some items there are still answered
otherwise, because people slip and some items are ambiguous. So the log-odds are scaled and bent.
Neither the likeliest class nor the order of items by confidence changes.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

# The prior, as the logarithms of slope and bend, and how hard the fit is pulled toward it.
_USUAL = np.log([1.1, 0.25])
_PULL = np.array([3.0, 0.5])


@dataclass(frozen=True)
class Calibration:
    slope: float
    bend: float

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """Probabilities from log-odds for two or more classes."""
        best, others, lead = _split(scores)
        lead = self.corrected(lead)
        proba = softmax(others, axis=1) * expit(-lead)[:, None]
        proba[np.arange(len(proba)), best] = expit(lead)
        return proba

    def corrected(self, lead: np.ndarray) -> np.ndarray:
        return np.where(lead > 0, self.slope / self.bend * np.arcsinh(self.bend * lead), lead)


def calibrate(scores: np.ndarray, answers: np.ndarray, freshness: np.ndarray) -> Calibration:
    """Fit to log-odds that were made before their `answers`."""
    if not len(answers):
        return _of(_USUAL)
    best, _, lead = _split(scores.astype(float))
    sign = np.where(best == answers, -1, 1)

    def loss(logs: np.ndarray) -> float:
        surprise = np.logaddexp(0, sign * _of(logs).corrected(lead))
        return freshness @ surprise + _PULL @ (logs - _USUAL) ** 2

    return _of(minimize(loss, _USUAL, bounds=[(-3, 2)] * 2, options={"maxiter": 20}).x)


def _of(logs: np.ndarray) -> Calibration:
    return Calibration(*np.exp(logs).tolist())


def _split(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The best class, the scores without it, and its log-odds against all others."""
    rows, best = np.arange(len(scores)), scores.argmax(axis=1)
    others = scores.copy()
    others[rows, best] = -np.inf
    return best, others, scores[rows, best] - logsumexp(others, axis=1)
