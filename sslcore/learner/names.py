"""Class names as free labels: probabilities for every class, with or without an answer.

Each class has a prototype, made of its name's embedding, its answered items, and the items that
currently fall to it. Classes are nudged toward equal shares, since a vague name such as "other"
lies close to everything or to nothing.
"""

from functools import partial

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize

from sslcore.base import one_hot
from sslcore.features.projection import sample_rows
from sslcore.learner.lesson import Scorer
from sslcore.pool import Pool, Views

_SAMPLE = 6000
_SHARPNESS = 20
_CROWD = 1.5  # The items that fall to a class weigh as much as this many answers.
_BALANCE = 0.9  # At 1, the classes would get exactly equal shares.


def fit_names(pool: Pool, labels: np.ndarray, class_vectors: np.ndarray, seed: int) -> Scorer:
    answered = np.flatnonzero(labels >= 0)
    anchors = normalize(class_vectors - class_vectors.mean(axis=0)).astype(np.float32)
    anchors += one_hot(labels[answered], len(anchors)).T @ _directions(pool.views[answered])
    sample = _directions(pool.views[sample_rows(len(pool), _SAMPLE, np.random.default_rng(seed))])
    prototypes = _SHARPNESS * normalize(anchors)
    for _ in range(2):
        proba = softmax(sample @ prototypes.T, axis=1)
        shares = normalize(proba * _balance(proba), "l1")
        prototypes = _SHARPNESS * normalize(anchors + _CROWD * normalize(shares.T @ sample))
    bias = np.log(_balance(softmax(sample @ prototypes.T, axis=1)))
    return partial(_scores, prototypes, bias)


def _scores(prototypes: np.ndarray, bias: np.ndarray, views: Views) -> np.ndarray:
    return 0.7 * (_directions(views) @ prototypes.T + bias)


def _directions(views: Views) -> np.ndarray:
    vectors = views.smooth + 0.7 * views.dense
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)


def _balance(proba: np.ndarray) -> np.ndarray:
    """A factor for each class that brings the classes' shares closer to equal (Sinkhorn)."""
    factors = np.ones(proba.shape[1], np.float32)
    for _ in range(5):
        shares = factors * (proba.T @ (1 / (proba @ factors))) / len(proba)
        factors = (factors / (shares * len(factors) + 1e-3)) ** _BALANCE
    return factors
