"""The semi-supervised SVM, by gradient descent (Chapelle and Zien 2005; survey 6.1.1).

An SVM that also pays for unlabelled rows inside its margin, so the boundary moves to where
rows are few. As in the paper, the hinge is squared and the hat max(0, 1 - |f|) is smoothed to
exp(-3 f^2).

Assumes that class boundaries pass through sparse regions, and the labelled shares are typical.
Departure: the kernel is approximated on landmarks. With more than two classes, each is fitted
against the rest on the labels, and an unlabelled row's margin is that between its two best.
"""

import numpy as np
from scipy.special import softmax

from sslcore.base import class_shares, one_hot
from sslcore.inductive.intrinsic.margin.base import MarginClassifier, on_leading_margin


class S3VM(MarginClassifier):
    def _intercept(self, y: np.ndarray) -> np.ndarray:
        return 2 * class_shares(y) - 1

    def _labelled_loss(self, scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
        return squared_hinge(scores, y)

    def _unlabelled_loss(self, scores: np.ndarray) -> tuple[float, np.ndarray]:
        return on_leading_margin(_smooth_hat, scores)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return margin_probabilities(X @ self.weights_ + self.intercept_)


def _smooth_hat(margins: np.ndarray) -> tuple[float, np.ndarray]:
    hat = np.exp(-np.minimum(3 * margins**2, 30))
    return hat.sum(), -6 * margins * hat


def squared_hinge(scores: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """The loss of each class against the rest, and its gradient."""
    signs = 2 * one_hot(y, scores.shape[1]) - 1
    slack = np.maximum(1 - signs * scores, 0)
    return float(np.vdot(slack, slack)), -2 * signs * slack


def margin_probabilities(scores: np.ndarray) -> np.ndarray:
    """A row on the margin gets about 95%, however many classes there are."""
    return softmax(scores * float(np.log(19 * (scores.shape[1] - 1)) / 2), axis=1)
