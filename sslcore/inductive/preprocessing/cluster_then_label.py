"""Cluster-then-label (Demiriz, Bennett and Embrechts 1999; survey 5.2).

k-means clusters all rows, and the labels in a cluster vote for the whole of it. A cluster with
no label follows the nearest cluster that has some.

Assumes that each cluster holds one class.
Departure: labels do not steer the clustering. They choose the number of clusters, by
leave-one-out error, among 1 to 8 for each class; and several clusterings are averaged.
"""

from typing import Any

import numpy as np

from sslcore.arrays import Matrix, group_sums, normalize_rows
from sslcore.base import one_hot
from sslcore.centres import assign, kmeans_centres
from sslcore.inductive.base import InductiveClassifier
from sslcore.inductive.transforms import UnitScale


class ClusterThenLabel(InductiveClassifier):
    def __init__(
        self,
        *,
        n_clusters: int | None = None,
        n_clusterings: int = 5,
        max_unlabelled: int = 5000,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(max_unlabelled=max_unlabelled, random_state=random_state)
        self.n_clusters = n_clusters
        self.n_clusterings = n_clusterings

    def _features(self) -> Any:
        return UnitScale()

    def _train(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> None:
        labelled, targets = X[y >= 0], one_hot(y[y >= 0])

        def cluster(count: int) -> tuple[Matrix, np.ndarray, np.ndarray]:
            centres = kmeans_centres(X, count, rng, steps=25)
            members = assign(centres, labelled)
            votes = group_sums(members, targets, centres.shape[0])
            voted = np.flatnonzero(votes.any(axis=1))
            votes = votes[voted[assign(centres[voted], centres)]]
            return centres, votes, normalize_rows(votes[members] - targets)

        trials = {
            count: [cluster(count) for _ in range(self.n_clusterings)]
            for count in {self.n_clusters or each * len(self.classes_) for each in (1, 2, 4, 8)}
        }

        def error(count: int) -> tuple[float, int]:
            left_out = np.mean([guesses for _, _, guesses in trials[count]], axis=0)
            return float(np.sum((left_out - targets) ** 2)), count

        self.n_clusters_ = min(trials, key=error)
        self.clusterings_ = [(centres, votes) for centres, votes, _ in trials[self.n_clusters_]]

    def _score(self, X: Matrix) -> np.ndarray:
        shares = [normalize_rows(votes)[assign(centres, X)] for centres, votes in self.clusterings_]
        return np.mean(shares, axis=0)
