"""A Markov random field, by sampling (Zhu and Ghahramani 2002; survey 7.2.2).

A labelling's probability grows with exp(beta x the weight of the edges whose ends agree): the
Potts model, with the labels fixed. Swendsen-Wang sampling, which changes whole clusters at a
time, estimates each row's marginal probabilities.

Assumes that neighbours in the graph share a class.
Departure: beta is set, not learnt. The chain starts from label spreading, because on a large
graph it cannot cross between distant labellings in `n_sweeps`.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from sslcore.base import one_hot
from sslcore.graphs import degrees
from sslcore.graphs.operators import edge_rows, with_weights
from sslcore.transductive.base import GraphClassifier
from sslcore.transductive.label_spreading import LabelSpreading


class MarkovRandomField(GraphClassifier):
    """By default `beta` is a little above the value at which neighbours start to agree."""

    def __init__(
        self,
        *,
        beta: float | None = None,
        n_sweeps: int = 100,
        n_neighbors: int = 6,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.beta = beta
        self.n_sweeps = n_sweeps

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(self.random_state)
        n_classes, labelled = len(self.classes_), y >= 0
        beta = (4 + 3 * np.log(n_classes)) / degrees(W).mean() if self.beta is None else self.beta
        upper = sparse.triu(W, 1, format="csr")
        rows, bond_chance = edge_rows(upper), -np.expm1(-beta * upper.data)

        start = LabelSpreading().fit(self.X_, y, graph=W).transduction_
        state, votes = start, np.zeros((len(y), n_classes), dtype=np.float32)
        for sweep in range(self.n_sweeps):
            agree = state[rows] == state[upper.indices]
            bonds = with_weights(upper, agree & (rng.random(upper.nnz) < bond_chance))
            bonds.eliminate_zeros()
            n_clusters, cluster = connected_components(bonds, directed=False)
            pinned = np.full(n_clusters, -1)
            pinned[cluster[labelled]] = y[labelled]
            state = np.where(pinned < 0, rng.integers(n_classes, size=n_clusters), pinned)[cluster]
            if sweep >= self.n_sweeps // 5:
                # A free cluster is equally likely to take any class: count that, not the draw.
                votes += one_hot(pinned[cluster], n_classes)
                votes[pinned[cluster] < 0] += 1 / n_classes
        return votes
