"""Poisson learning with a Tikhonov term (Calder, Cook, Thorpe and Slepcev 2020).

Labelled rows are sources and sinks in the graph's Poisson equation instead of fixed boundary
values, so their influence does not flatten out when labels are very few.

Assumes that neighbours in the graph share a class.
"""

import numpy as np
from scipy import sparse

from sslcore.base import one_hot
from sslcore.graphs import conjugate_gradient, degrees, laplacian
from sslcore.transductive.base import GraphClassifier, soften


class PoissonLearning(GraphClassifier):
    def __init__(
        self, *, regularization: float = 0.01, n_neighbors: int = 12, random_state: int | None = 0
    ) -> None:
        self.regularization = regularization
        self.n_neighbors = n_neighbors
        self.random_state = random_state

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        sources = one_hot(y)
        sources[y >= 0] -= sources[y >= 0].mean(axis=0)
        A = laplacian(W) + sparse.diags(self.regularization * degrees(W))
        return soften(conjugate_gradient(A, sources))
