"""Local and global consistency, or label spreading (Zhou et al. 2004; survey 7.2.4).

Each row takes `alpha` of its scores from its neighbours and the rest from its own label.
The fixed point solves (I - alpha S) F = Y, with S the symmetrically normalised graph.

Assumes that neighbours in the graph share a class; a wrong label can be outvoted.
Departure: conjugate gradients find the fixed point, instead of the paper's iteration.
"""

import numpy as np
from scipy import sparse
from sklearn.utils import check_scalar

from sslcore.base import one_hot
from sslcore.graphs import conjugate_gradient, normalized_adjacency
from sslcore.graphs.operators import identity
from sslcore.transductive.base import GraphClassifier


class LabelSpreading(GraphClassifier):
    def __init__(
        self, *, alpha: float = 0.9, n_neighbors: int = 12, random_state: int | None = 0
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.alpha = alpha

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        check_scalar(self.alpha, "alpha", float, min_val=0, max_val=1, include_boundaries="neither")
        A = identity(W) - self.alpha * normalized_adjacency(W)
        return conjugate_gradient(A, one_hot(y), tol=1e-4)
