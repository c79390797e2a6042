"""Weights for the members' log-odds, from how they predicted later answers.

One fit both chooses among members and calibrates them: the weights' sum is the inverse temperature.
"""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from sslcore.learner.record import BLEND, Evidence

# How hard the weights are pulled toward the prior: in their shares, and in their sum.
_PULL = 15.0
_PULL_OF_SUM = 4.0


def fit_weights(evidence: Evidence, prior: Mapping[str, float]) -> dict[str, float]:
    """Non-negative weights that make the later answers most likely, held near `prior`."""
    start = np.array(list(prior.values())) / sum(prior.values())
    scores, known, answers, freshness = _usable(evidence, list(prior))
    if not len(answers):
        return dict(zip(prior, start.tolist(), strict=True))
    rows = np.arange(len(answers))
    flat = scores.reshape(len(prior), -1)
    shut = np.where(known, np.float32(0), np.float32(-1e4))

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax((weights.astype(np.float32) @ flat).reshape(shut.shape) + shut, axis=1)
        surprise = np.exp(logs)
        surprise[rows, answers] -= 1
        surprise *= freshness[:, None]
        gap, excess = weights - start * weights.sum(), weights.sum() - 1
        value = (
            -freshness @ logs[rows, answers] + (_PULL * gap @ gap + _PULL_OF_SUM * excess**2) / 2
        )
        slope = flat @ surprise.ravel() + _PULL * (gap - gap @ start) + _PULL_OF_SUM * excess
        return value, slope

    found = minimize(
        loss,
        start,
        jac=True,
        bounds=[(0, None)] * len(start),
        options={"maxiter": 25, "ftol": 1e-5},
    ).x
    # Members that are all worse than chance still have to rank the classes.
    found += start * max(0, 0.05 - found.sum())
    return dict(zip(prior, found.tolist(), strict=True))


def mix(scores: Mapping[str, np.ndarray], weights: Mapping[str, float]) -> np.ndarray:
    total = np.zeros_like(scores[next(iter(weights))])
    for name, weight in weights.items():
        total += np.float32(weight) * scores[name]
    return total


def _usable(
    evidence: Evidence, names: list[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Rows whose answer a member could have given. Absent members borrow the blend's scores."""
    if not len(evidence.answers):
        return np.empty(0), np.empty(0), evidence.answers, evidence.freshness
    blend = evidence.scores[BLEND]
    scores = np.stack([evidence.scores.get(name, np.full_like(blend, np.nan)) for name in names])
    known = ~np.isnan(scores).all(axis=0)
    rows = known[np.arange(len(known)), evidence.answers]
    scores = np.where(np.isnan(scores), blend, scores)[:, rows]
    return scores, known[rows], evidence.answers[rows], evidence.freshness[rows]
