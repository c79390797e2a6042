"""Randomised min-cut (Blum, Lafferty, Rwebangira and Reddy 2004; survey 7.2.1).

Min-cut is repeated with noise on the weights, and the cuts vote. That gives probabilities, and
lopsided cuts, which only isolate some labels, are left out of the vote.

Assumes thin necks between classes, as `mincut` does.
Departure: a cut is lopsided if a class gets under a tenth of its share of the labels, where
the paper asks for 5% of the rows on each of two sides. If all cuts are lopsided, all vote.
"""

import numpy as np
from scipy import sparse

from sslcore.base import class_shares
from sslcore.graphs.operators import with_weights
from sslcore.transductive.base import GraphClassifier
from sslcore.transductive.mincut import multiway_cut


class RandomizedMinCut(GraphClassifier):
    """Each weight is multiplied by exp(`noise` x a standard normal)."""

    def __init__(
        self,
        *,
        n_cuts: int = 10,
        noise: float = 1.0,
        n_neighbors: int = 3,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.n_cuts = n_cuts
        self.noise = noise

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        rng = np.random.default_rng(self.random_state)
        upper = sparse.triu(W, 1, format="csr")
        balanced, lopsided = np.zeros((2, len(y), len(self.classes_)), dtype=np.float32)
        for _ in range(self.n_cuts):
            noisy = with_weights(upper, upper.data * rng.lognormal(0, self.noise, upper.nnz))
            cut = multiway_cut(noisy + noisy.T, y)
            votes = balanced if (cut.mean(axis=0) >= 0.1 * class_shares(y)).all() else lopsided
            votes += cut
        return balanced if balanced.any() else lopsided
