"""Two-view co-training (Blum and Mitchell 1998; survey 4.2.1).

One learner is trained on each view of the features. Both label the rows they are surest of in a
small random pool, those rows join the training set of both, and the pool is refilled.

Assumes that each view is enough to classify a row, and that they err independently.
Departure: a row that the two claim for different classes stays in the pool.
"""

import numpy as np
from sklearn.base import BaseEstimator

from sslcore.arrays import Matrix
from sslcore.base import class_shares
from sslcore.inductive.wrapper.base import Wrapper, most_confident
from sslcore.inductive.wrapper.views import Views, split_views


class CoTraining(Wrapper):
    """`views` is two groups of columns, as lists or slices; by default, two halves.

    In a round each learner labels `share` of the pool, in the labels' class proportions.
    """

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        views: Views | None = None,
        pool_size: int = 300,
        share: float = 0.1,
        max_iter: int = 10,
        max_unlabelled: int = 5000,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            estimator, max_iter=max_iter, max_unlabelled=max_unlabelled, random_state=random_state
        )
        self.views = views
        self.pool_size = pool_size
        self.share = share

    def _train(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> None:
        self.views_ = split_views(self.views, X)
        self.estimators_ = [self._learner(rng) for _ in self.views_]
        pairs = [(e, X[:, view]) for e, view in zip(self.estimators_, self.views_, strict=True)]
        labels, waiting = y.copy(), rng.permutation(np.flatnonzero(y < 0))
        quotas = np.ceil(self.share * min(self.pool_size, len(waiting)) * class_shares(y))
        for step in range(self.max_iter + 1):
            for learner, view in pairs:
                learner.fit(view[labels >= 0], labels[labels >= 0])
            pool = waiting[labels[waiting] < 0][: self.pool_size]
            if step == self.max_iter or pool.size == 0:
                break
            first, second = (_claim(e.predict_proba(view[pool]), quotas) for e, view in pairs)
            clash = (first >= 0) & (second >= 0) & (first != second)
            labels[pool] = np.where(clash, -1, np.maximum(first, second))

    def _score(self, X: Matrix) -> np.ndarray:
        pairs = zip(self.estimators_, self.views_, strict=True)
        return np.prod([e.predict_proba(X[:, view]) + 1e-6 for e, view in pairs], axis=0)


def _claim(probabilities: np.ndarray, quotas: np.ndarray) -> np.ndarray:
    return np.where(most_confident(probabilities, quotas), probabilities.argmax(axis=1), -1)
