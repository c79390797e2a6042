"""Add up the members' log-odds, with weights from how they predicted later answers."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from sslcore.arrays import in_blocks
from sslcore.learner.calibration import Calibration, calibrate
from sslcore.learner.record import BLEND, Evidence

# How hard the weights are pulled toward the prior: in their shares, and in their sum.
_PULL = 15.0
_PULL_OF_SUM = 4.0
_FOLDS = 3


@dataclass(frozen=True)
class Blend:
    weights: Mapping[str, float]
    calibration: Calibration

    def __call__(self, scores: Mapping[str, np.ndarray]) -> np.ndarray:
        total = np.zeros_like(scores[next(iter(self.weights))], dtype=np.float32)
        for name, weight in self.weights.items():
            total += weight * scores[name]
        return in_blocks(self.calibration, total)


def fit_blend(
    evidence: Evidence, prior: Mapping[str, float], guests: Collection[str] = ()
) -> Blend:
    """The blend of the members in `prior` that makes the later answers most likely."""
    weights = shares = np.array(list(prior.values())) / sum(prior.values())
    total, answers, freshness = np.empty(0), evidence.answers, evidence.freshness
    if len(answers):
        scores, total, usable = _table(evidence, list(prior), guests)
        answers, freshness, shut = answers[usable], freshness[usable], total.copy()

        def fitted(rows: np.ndarray) -> np.ndarray:
            return _fit_weights(scores[:, rows], shut[rows], answers[rows], freshness[rows], shares)

        fold = np.arange(len(answers)) % _FOLDS
        weights = fitted(fold >= 0)
        # Weights look too good on the rows that chose them, so calibrate on held-out rows.
        for held in range(_FOLDS):
            others = fitted(fold != held) if len(prior) > 1 else weights
            total[fold == held] += np.tensordot(others, scores[:, fold == held], 1)
    named = dict(zip(prior, weights.tolist(), strict=True))
    return Blend(named, calibrate(total, answers, freshness))


def _table(
    evidence: Evidence, names: list[str], guests: Collection[str]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Members x rows x classes, a term that shuts out classes unknown then, and the rows used.

    Those are the rows whose answer was a known class. An absent member borrows the blend's scores.
    An absent guest says nothing, so that it gets weight only for its own predictions.
    """
    blend = evidence.scores[BLEND]
    scores = np.stack([evidence.scores.get(name, np.full_like(blend, np.nan)) for name in names])
    known = ~np.isnan(scores).all(axis=0)
    usable = known[np.arange(len(known)), evidence.answers]
    shut = np.where(known[usable], np.float32(0), np.float32(-1e4))
    borrows = np.array([name not in guests for name in names])[:, None, None]
    return np.where(np.isnan(scores), borrows * blend, scores)[:, usable], shut, usable


def _fit_weights(
    scores: np.ndarray,
    shut: np.ndarray,
    answers: np.ndarray,
    freshness: np.ndarray,
    prior: np.ndarray,
) -> np.ndarray:
    if not len(answers):
        return prior
    rows, flat = np.arange(len(answers)), scores.reshape(len(prior), -1)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax((weights.astype(np.float32) @ flat).reshape(shut.shape) + shut, axis=1)
        surprise = np.exp(logs)
        surprise[rows, answers] -= 1
        surprise *= freshness[:, None]
        gap, excess = weights - prior * weights.sum(), weights.sum() - 1
        penalty = (_PULL * gap @ gap + _PULL_OF_SUM * excess**2) / 2
        slope = flat @ surprise.ravel() + _PULL * (gap - gap @ prior) + _PULL_OF_SUM * excess
        return penalty - freshness @ logs[rows, answers], slope

    options = {"maxiter": 25, "ftol": 1e-5}
    found = minimize(loss, prior, jac=True, bounds=[(0, None)] * len(prior), options=options).x
    # Members that are all worse than chance still have to rank the classes.
    return found + prior * max(0, 0.05 - found.sum())
