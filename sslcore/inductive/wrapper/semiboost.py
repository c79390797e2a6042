"""SemiBoost (Mallapragada, Jin, Jain and Liu 2009; survey 4.3.3).

Each round finds the unlabelled rows where the ensemble most contradicts similar rows, labelled
or not, and trains the next learner on them with their neighbours' class. So a supervised
learner is boosted towards smoothness on the graph.

Assumes that neighbours in the graph share a class.
Departure: similarity is the sparse graph. With many classes, the paper's p and q become one
pull for each class; with two they are the paper's. A learner sees the labelled rows and the most
urgent tenth of the others, at most 2,000, not a weighted sample. Its weight is at most 1.
"""

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator

from sslcore.arrays import Matrix
from sslcore.base import one_hot
from sslcore.inductive.wrapper.base import predict, seeded
from sslcore.inductive.wrapper.boosting import WeightedVote, weak_learner
from sslcore.transductive.base import GraphClassifier

MAX_SAMPLE = 2000


class SemiBoost(GraphClassifier):
    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        max_iter: int = 50,
        n_neighbors: int = 12,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.estimator = estimator
        self.max_iter = max_iter

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(self.random_state)
        template = weak_learner() if self.estimator is None else self.estimator
        n_classes, size = len(self.classes_), min(int(np.ceil(np.sum(y < 0) / 10)), MAX_SAMPLE)
        self.vote_, tally = WeightedVote(n_classes), np.zeros((len(y), n_classes), np.float32)
        for _ in range(self.max_iter):
            pulls = class_pulls(W, y, 2 * tally - tally.sum(axis=1, keepdims=True) * 2 / n_classes)
            second, best = np.partition(pulls, -2, axis=1)[:, -2:].T
            urgent = np.argsort(second - best)[:size]
            rows = np.concatenate([np.flatnonzero(y >= 0), urgent[best[urgent] > second[urgent]]])
            labels = np.where(y >= 0, y, pulls.argmax(axis=1))
            learner = seeded(template, rng).fit(self.X_[rows], labels[rows])
            votes = one_hot(predict(learner, self.X_), n_classes)
            gained, lost = np.vdot(pulls, votes), np.vdot(pulls, 1 - votes) / (n_classes - 1)
            step = float(np.clip(np.log((gained + 1e-9) / (lost + 1e-9)) / 4, 0, 1))
            if step > 0 or not self.vote_.members:
                self.vote_.members.append((step or 1e-3, learner))
                tally += (step or 1e-3) * votes
        return tally

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return self.vote_.tally(X)


def class_pulls(W: sparse.csr_matrix, y: np.ndarray, H: np.ndarray) -> np.ndarray:
    """How strongly its neighbours pull each unlabelled row to each class, given scores H."""
    unlabelled = (y < 0)[:, None]
    balance = np.sum(y >= 0) / max(unlabelled.sum(), 1)
    odds = np.exp(np.clip(H, -20, 20))
    pulls = (W @ one_hot(y)) / odds**2 + float(balance / 2) * (W @ (odds * unlabelled)) / odds
    return pulls * unlabelled
