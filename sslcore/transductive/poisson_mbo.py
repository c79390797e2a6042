"""Poisson MBO (Calder, Cook, Thorpe and Slepcev 2020).

Starting from Poisson learning, it alternates a short diffusion with snapping every row to one
class, which shortens the boundary between classes. The snap is weighted so that each class
keeps its share of the rows.

Assumes that the class shares are known. Without `class_prior`, they are estimated as the mean
of the labels' shares and those that Poisson learning predicts.
Departure: one Chebyshev polynomial stands in for the paper's 40 diffusion steps. The start has
`poisson`'s penalty, the shares are met by multiplicative steps, and it stops once labels settle.
"""

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import ArrayLike
from scipy import sparse

from sslcore.arrays import normalize_rows
from sslcore.base import class_shares, one_hot
from sslcore.graphs import conjugate_gradient, degrees, laplacian
from sslcore.graphs.operators import component_sums, identity
from sslcore.graphs.spectral import apply_polynomial
from sslcore.transductive.base import GraphClassifier, soften
from sslcore.transductive.poisson import DEFAULT_STRENGTH, poisson_sources

DIFFUSION_STEPS = 40
DEGREE = 16


class PoissonMBO(GraphClassifier):
    def __init__(
        self,
        *,
        class_prior: ArrayLike | None = None,
        max_iter: int = 20,
        n_neighbors: int = 12,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.class_prior = class_prior
        self.max_iter = max_iter

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        shares, L, degree = class_shares(y, self.class_prior), laplacian(W), degrees(W)
        sources = poisson_sources(y, len(shares))
        reached = component_sums(W, (y >= 0).astype(np.float32)) > 0
        start = conjugate_gradient(L + sparse.diags(DEFAULT_STRENGTH * degree), sources)
        if self.class_prior is None:
            wins = one_hot(start[reached].argmax(axis=1), len(shares)).mean(axis=0)
            shares = (shares + wins) / 2
        scores = _fit_shares(soften(start), shares, reached)

        # One of the paper's steps is U <- M U + dt B, and M's eigenvalues lie in [-1, 1].
        dt = 1 / degree.max()
        M = identity(W) - L * dt
        diffusion = chebyshev.poly2cheb([0] * DIFFUSION_STEPS + [1])[: DEGREE + 1]
        injection = chebyshev.poly2cheb([1] * DIFFUSION_STEPS)
        inflow = apply_polynomial(M, injection, dt * sources)
        for _ in range(self.max_iter):
            labels = scores.argmax(axis=1)
            diffused = apply_polynomial(M, diffusion, one_hot(labels, len(shares))) + inflow
            scores = _fit_shares(normalize_rows(diffused), shares, reached)
            if np.mean(scores.argmax(axis=1) != labels) < 1e-3:
                break
        return scores * reached[:, None]


def _fit_shares(scores: np.ndarray, shares: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Scale each class's scores until it wins its share of `rows`."""
    weights, rates = np.ones_like(shares), np.full_like(shares, 0.2)
    previous, counted = np.zeros_like(shares), scores[rows]
    for _ in range(60):
        wins = np.bincount((counted * weights).argmax(axis=1), minlength=len(shares))
        lack = shares * len(counted) - wins
        if (np.abs(lack) <= np.maximum(0.005 * shares * len(counted), 1)).all():
            break
        rates = np.minimum(rates * np.where(lack * previous < 0, 0.5, 1.1), 0.5)
        weights *= np.exp(rates * np.clip(2 * lack / (shares * len(counted)), -1, 1))
        previous = lack
    return scores * weights
