"""Entropy regularisation (Grandvalet and Bengio 2005; survey 6.1.3).

Kernel logistic regression that also pays for the entropy of its predictions on unlabelled rows,
and so prefers a boundary on which few of them lie.

Assumes that classes overlap little.
Departure: the kernel is approximated on landmarks. A term for the divergence of the mean
prediction from the labelled shares keeps one class from swallowing the others.
"""

import numpy as np

from sslcore.base import class_shares, one_hot
from sslcore.inductive.intrinsic.margin.base import MarginClassifier
from sslcore.inductive.linear import log_probabilities


class EntropyRegularization(MarginClassifier):
    def _intercept(self, y: np.ndarray) -> np.ndarray:
        return np.log(class_shares(y))

    def _labelled_loss(self, scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
        logs, targets = log_probabilities(scores), one_hot(y, scores.shape[1])
        return -float(np.vdot(logs, targets)), np.exp(logs) - targets

    def _unlabelled_loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_probabilities(scores)
        probabilities = np.exp(logs)
        excess = np.log(probabilities.sum(axis=0) / max(len(scores), 1) + 1e-12) - self.intercept_
        costs = excess - logs
        expected = (probabilities * costs).sum(axis=1, keepdims=True)
        return expected.sum(), probabilities * (costs - expected)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return np.exp(log_probabilities(X @ self.weights_ + self.intercept_))
