"""ASSEMBLE (Bennett, Demiriz and Maclin 2002; survey 4.3.2).

AdaBoost in which an unlabelled row's label is the ensemble's current prediction, at first its
nearest labelled row's. Rows with a small margin weigh most, so each learner widens the margins
of labelled and unlabelled rows alike.

Assumes that class boundaries pass through sparse regions.
Departure: learners are weighted as in SAMME (Zhu et al. 2009), which allows many classes, and
their weights are shrunk. Each sees every labelled row beside the paper's weighted sample.
The nearest labelled row keeps a vote on the pseudo-labels: among many classes the first learners
are mostly wrong, and the later ones would learn their mistakes.
"""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from sslcore.arrays import Matrix
from sslcore.base import one_hot
from sslcore.centres import assign
from sslcore.inductive.wrapper.base import Wrapper, predict
from sslcore.inductive.wrapper.boosting import WeightedVote, weak_learner

SHRINKAGE = 0.05
# Its weight, in learners that are right half of the time.
NEIGHBOUR_VOTES = 5


class Assemble(Wrapper):
    """`labelled_weight` is the labelled rows' part of the cost."""

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        labelled_weight: float = 0.9,
        max_iter: int = 50,
        max_unlabelled: int = 5000,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            estimator, max_iter=max_iter, max_unlabelled=max_unlabelled, random_state=random_state
        )
        self.labelled_weight = labelled_weight

    def _default_learner(self) -> Any:
        return weak_learner()

    def _train(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> None:
        known, n_classes = y >= 0, len(self.classes_)
        rest = (1 - self.labelled_weight) / (np.sum(~known) or 1)
        costs = np.where(known, self.labelled_weight / known.sum(), rest)
        labels = np.where(known, y, y[known][assign(X[known], X)])
        self.vote_, tally = WeightedVote(n_classes), np.zeros((len(y), n_classes))
        start = NEIGHBOUR_VOTES * SHRINKAGE * np.log(n_classes) * one_hot(labels, n_classes)
        for _ in range(self.max_iter):
            support = tally[np.arange(len(y)), labels]
            weights = costs * np.exp(support.min() - support)
            weights /= weights.sum()
            rows = np.append(np.flatnonzero(known), rng.choice(len(y), known.sum(), p=weights))
            learner = self._learner(rng).fit(X[rows], labels[rows])
            guesses = predict(learner, X)
            error = np.clip(weights[guesses != labels].sum(), 1e-3, 1 - 1e-3)
            step = SHRINKAGE * np.log((1 - error) / error * (n_classes - 1))
            if step > 0:
                self.vote_.members.append((step, learner))
                tally += step * one_hot(guesses, n_classes)
                labels = np.where(known, y, (tally + start).argmax(axis=1))

    def _score(self, X: Matrix) -> np.ndarray:
        return self.vote_.tally(X)
