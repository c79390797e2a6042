"""Poisson-reweighted Laplace learning (Miller and Calder 2023).

It first solves a Poisson equation with a source at every label, which peaks around them. Edges
are multiplied by that solution at both ends, and a harmonic function is found on the new graph.

Assumes that neighbours in the graph share a class.
Departure: each component of the graph has its own sink, and classes are normalised as for
`harmonic`.
"""

import numpy as np
from scipy import sparse

from sslcore.graphs import conjugate_gradient, laplacian
from sslcore.graphs.operators import component_sums, scale_edges
from sslcore.graphs.solvers import solve_clamped
from sslcore.transductive.harmonic import HarmonicFunction


class PoissonReweighting(HarmonicFunction):
    def _interpolate(
        self, W: sparse.csr_matrix, values: np.ndarray, labelled: np.ndarray
    ) -> np.ndarray:
        sources = labelled.astype(np.float32)[:, None]
        sources -= component_sums(W, sources) / component_sums(W, np.ones_like(sources))
        potential = conjugate_gradient(laplacian(W), sources)[:, 0]
        potential -= potential.min()
        factors = potential / (potential.max() or 1) + 1e-3  # The lowest row keeps its edges.
        return solve_clamped(scale_edges(W, factors), values, labelled)
