"""p-Laplace learning (El Alaoui et al. 2016; Flores, Calder and Lerman 2022).

It minimises the sum over edges of w |u_i - u_j|^p with the labels fixed. Above p = 2, the
harmonic function, steep edges cost more, so a label spreads instead of forming a spike.

Assumes that neighbours in the graph share a class.
Departure: |.| is the length over all classes, so that they share one reweighted graph in each
step of iteratively reweighted least squares. Classes are normalised as for `harmonic`.
"""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import check_scalar

from sslcore.arrays import in_blocks
from sslcore.graphs.operators import edge_rows, with_weights
from sslcore.graphs.solvers import solve_clamped
from sslcore.transductive.harmonic import HarmonicFunction


class PLaplace(HarmonicFunction):
    def __init__(
        self,
        *,
        p: float = 3,
        max_iter: int = 4,
        class_mass: bool = True,
        class_spread: bool = True,
        class_prior: ArrayLike | None = None,
        n_neighbors: int = 6,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(
            class_mass=class_mass,
            class_spread=class_spread,
            class_prior=class_prior,
            n_neighbors=n_neighbors,
            random_state=random_state,
        )
        self.p = p
        self.max_iter = max_iter

    def _interpolate(
        self, W: sparse.csr_matrix, values: np.ndarray, labelled: np.ndarray
    ) -> np.ndarray:
        check_scalar(self.p, "p", Real, min_val=2)
        U = solve_clamped(W, values, labelled, tol=1e-3)
        upper = sparse.triu(W, 1, format="csr")
        if upper.nnz == 0:
            return U
        ends = np.column_stack([edge_rows(upper), upper.indices])

        def squared_slopes(edges: np.ndarray) -> np.ndarray:
            differences = U[edges[:, 0]] - U[edges[:, 1]]
            return np.einsum("ij,ij->i", differences, differences)

        for _ in range(self.max_iter):
            slopes = in_blocks(squared_slopes, ends, 2**14)
            stiffness = (slopes / (slopes.max() or 1)) ** (self.p / 2 - 1) + 1e-6
            half = with_weights(upper, upper.data * stiffness)
            # The full step overshoots by up to p - 1 times; 2 / p of it contracts fastest.
            U += 2 / self.p * (solve_clamped(half + half.T, U, labelled, tol=0.02) - U)
        return U
