"""Which given labels are likely mistakes.

Each label is predicted from all the others: in closed form by kernel ridge, on the features and on
their average over the graph, and for tables also out of bag by a forest. The predictions are
blended under the assumption that a small share of labels is a random other class, which gives each
label's chance of being such a slip. A second pass predicts without the first one's suspects. Last,
that share is estimated from the labels themselves, so careful work gets a short list.

Mistakes that are made consistently look like the truth, and are not found.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesClassifier

from sslcore.base import one_hot
from sslcore.learner.kernels import WORDS, Kernel
from sslcore.pool import Pool, Views

# More labels are checked in random parts of at most this many, so time grows in step with them.
PART = 2_500
# Assumed at first, and then worth this many labels in the estimate.
SLIP_RATE, PRIOR_LABELS = 0.05, 10
# Labels that no model can predict are explained without any slips, but people always make some.
LEAST_SLIP_RATE = 0.01
WORTH_A_LOOK = 0.05
GAMMA, RIDGE = 1.6, 0.3
_PASSES = 2
_TREES = 100
_EM_STEPS = 60


@dataclass(frozen=True)
class Suspects:
    """The doubtful labels, the likeliest mistake first."""

    rows: np.ndarray
    """Positions among the labels."""
    chance: np.ndarray
    likeliest: np.ndarray
    """The class that the other labels point to."""


def find_mistakes(pool: Pool, items: np.ndarray, labels: np.ndarray, seed: int = 0) -> Suspects:
    """Check the `labels` of the pool's `items`. Classes can be any integers."""
    chance, likeliest = np.zeros(len(labels)), labels.copy()
    order = np.random.default_rng(seed).permutation(len(labels))
    for part in np.array_split(order, len(order) // PART + 1):
        classes, given = np.unique(labels[part], return_inverse=True)
        if len(classes) > 1:
            chance[part], best = _check(pool.views[items[part]], given, pool.kind == "table", seed)
            likeliest[part] = classes[best]
    rows = np.flatnonzero((likeliest != labels) & (chance >= WORTH_A_LOOK))
    rows = rows[np.argsort(-chance[rows], kind="stable")]
    return Suspects(rows, chance[rows], likeliest[rows])


def _check(rows: Views, given: np.ndarray, table: bool, seed: int) -> tuple[np.ndarray, np.ndarray]:
    said = one_hot(given, given.max() + 1)
    grams = [Kernel(view, GAMMA, WORDS)(rows, rows) for view in ("dense", "smooth")]
    chance = np.zeros(len(given))
    for _ in range(_PASSES):
        trust = np.maximum(1 - chance, 0.02)
        scores = [_left_out_ridge(gram, said, trust) for gram in grams]
        if table:
            scores.append(_out_of_bag(rows.dense, given, trust, seed))
        proba = _blend(np.array(scores), given)
        slip, sound = _explanations(proba, given)
        chance = slip / (slip + sound)
    # Nothing speaks for the only label of its class, and that is no reason to doubt it.
    slip[np.bincount(given)[given] == 1] = 0
    return _at_fitted_rate(slip / SLIP_RATE, sound / (1 - SLIP_RATE)), proba.argmax(axis=1)


def _at_fitted_rate(if_slip: np.ndarray, if_right: np.ndarray) -> np.ndarray:
    """Each label's chance of being a slip, at the rate of slips that best explains them all."""
    rate = SLIP_RATE
    for _ in range(_EM_STEPS):
        chance = rate * if_slip / (rate * if_slip + (1 - rate) * if_right)
        rate = (chance.sum() + SLIP_RATE * PRIOR_LABELS) / (len(chance) + PRIOR_LABELS)
        rate = max(rate, LEAST_SLIP_RATE)
    return chance


def _left_out_ridge(gram: np.ndarray, said: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Each row's prediction by the weighted fit to all other rows, near the scale of log-odds."""
    values = said - 1 / said.shape[1]
    inverse = linalg.inv(gram + np.diag(RIDGE / trust).astype(gram.dtype), check_finite=False)
    return 8 * (values - inverse @ values / np.diag(inverse)[:, None])


def _out_of_bag(points: np.ndarray, given: np.ndarray, trust: np.ndarray, seed: int) -> np.ndarray:
    forest = ExtraTreesClassifier(_TREES, bootstrap=True, oob_score=True, random_state=seed)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # Of tiny samples.
        forest.fit(points, given, sample_weight=trust)
    return np.log(forest.oob_decision_function_ + 0.01)


def _blend(scores: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Class probabilities from the weighted sum of `scores` that best explains the labels."""

    def proba_of(weights: np.ndarray) -> np.ndarray:
        return softmax(np.tensordot(weights, scores, 1), axis=1)

    def loss(weights: np.ndarray) -> float:
        slip, sound = _explanations(proba_of(weights), given)
        return float(np.sum((weights - even) ** 2) - np.log(slip + sound).sum())

    even = np.full(len(scores), 1 / len(scores))
    return proba_of(minimize(loss, even, bounds=[(0, None)] * len(scores)).x)


def _explanations(proba: np.ndarray, given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The chances of each label coming about by a slip, and by being right."""
    right = proba[np.arange(len(given)), given]
    return SLIP_RATE * (1 - right) / (proba.shape[1] - 1), (1 - SLIP_RATE) * right
