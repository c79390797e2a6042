"""Class names as free labels: probabilities for every class, with or without an answer."""

import numpy as np
from scipy.special import softmax
from sklearn.preprocessing import normalize

from sslcore.learner.lesson import Scorer
from sslcore.pool import Pool


def fit_names(pool: Pool, labels: np.ndarray, class_vectors: np.ndarray) -> Scorer:
    centres = normalize(class_vectors - class_vectors.mean(axis=0)).astype(np.float32)
    scores = 15 * pool.views.smooth @ centres.T
    bias = -np.log(softmax(scores, axis=1).mean(axis=0) + 1e-6)
    return lambda views: 15 * views.smooth @ centres.T + bias
