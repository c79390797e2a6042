"""Seeded and constrained k-means (Basu, Banerjee and Mooney 2002; survey 8.2).

Each class's labelled rows give one cluster its first centre. Seeded k-means may then move those
rows to other clusters, which forgives wrong labels; constrained k-means never does.

Assumes round clusters of similar spread.
Departure: clusters beyond the seeded ones start from rows drawn as in k-means++.
"""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from sslcore.arrays import Matrix, group_means, to_dense
from sslcore.base import encode_labels
from sslcore.centres import assign
from sslcore.graphs import nearest


class SeededKMeans(ClusterMixin, BaseEstimator):
    """Cluster i grows from `classes_[i]`; `n_clusters` may add clusters that have no seeds."""

    def __init__(
        self, *, n_clusters: int | None = None, max_iter: int = 100, random_state: int | None = 0
    ) -> None:
        self.n_clusters = n_clusters
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        X = validate_data(self, X, accept_sparse="csr", dtype=[np.float64, np.float32])
        self.classes_, seeds = encode_labels(y)
        check_consistent_length(X, seeds)
        centres, self.labels_ = self._first_centres(X, seeds), seeds
        for _ in range(self.max_iter):
            previous, self.labels_ = self.labels_, self._constrain(assign(centres, X), seeds)
            filled, members = np.unique(self.labels_, return_inverse=True)
            centres[filled] = to_dense(group_means(members, X))
            if np.array_equal(previous, self.labels_):
                break
        self.cluster_centers_ = centres
        return self

    def fit_predict(self, X: Matrix, y: ArrayLike) -> np.ndarray:
        return self.fit(X, y).labels_

    def predict(self, X: Matrix) -> np.ndarray:
        check_is_fitted(self, "cluster_centers_")
        X = validate_data(self, X, accept_sparse="csr", reset=False)
        return assign(self.cluster_centers_, X)

    def _first_centres(self, X: Matrix, seeds: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(self.random_state)
        centres = to_dense(group_means(seeds[seeds >= 0], X[seeds >= 0]))
        count = self.n_clusters or len(centres)
        if not len(centres) <= count <= len(seeds):
            raise ValueError(f"n_clusters must be from {len(centres)} to {len(seeds)}.")
        while len(centres) < count:
            chances = nearest(centres, 1, queries=X)[1][:, 0].astype(float) ** 2 + 1e-300
            row = rng.choice(len(seeds), size=1, p=chances / chances.sum())
            centres = np.vstack([centres, to_dense(X[row])])
        return centres

    def _constrain(self, clusters: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        return clusters


class ConstrainedKMeans(SeededKMeans):
    """Seeded k-means in which a labelled row always stays in its class's cluster."""

    def _constrain(self, clusters: np.ndarray, seeds: np.ndarray) -> np.ndarray:
        return np.where(seeds >= 0, seeds, clusters)
