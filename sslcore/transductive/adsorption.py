"""Modified adsorption (Talukdar and Crammer 2009; survey 7.2.5).

A random walk at each row may continue, take the row's label, or give up, and it continues less
often through rows whose edges have a high entropy. So hubs, which touch many classes, pass on
little. The scores solve one linear system.

Assumes that rows with many neighbours are unreliable.
Departure: the paper's dummy class is left out, as it never changes the real classes' scores.
A labelled row's entropy counts as at least 0.1.
"""

import numpy as np
from scipy import sparse
from scipy.special import entr

from sslcore.base import one_hot
from sslcore.graphs import conjugate_gradient, laplacian, transition_matrix
from sslcore.graphs.operators import edge_rows, with_weights
from sslcore.transductive.base import GraphClassifier


class ModifiedAdsorption(GraphClassifier):
    """`smoothness` and `regularization` are the paper's mu_2 and mu_3, with mu_1 = 1."""

    def __init__(
        self,
        *,
        smoothness: float = 0.1,
        regularization: float = 0.003,
        n_neighbors: int = 12,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.smoothness = smoothness
        self.regularization = regularization

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        rows = edge_rows(W)
        entropy = np.bincount(rows, entr(transition_matrix(W).data), minlength=len(y))
        proceed = np.log(2) / np.log(2 + np.exp(entropy))
        # The paper's formula would never inject a label that has a single edge (entropy 0).
        inject = (1 - proceed) * np.sqrt(np.maximum(entropy, 0.1)) * (y >= 0)
        total = np.maximum(proceed + inject, 1)
        proceed, inject = proceed / total, inject / total

        walked = with_weights(W, W.data * (proceed[rows] + proceed[W.indices]))
        A = self.smoothness * laplacian(walked) + sparse.diags(inject + self.regularization)
        return conjugate_gradient(A, inject[:, None] * one_hot(y), tol=1e-4)
