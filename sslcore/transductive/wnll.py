"""The weighted nonlocal Laplacian, WNLL (Shi, Osher and Zhu 2017).

A harmonic function on few labels is level but for a spike at each label. WNLL counts the edges
of labelled rows rows / labels times over, which makes a spike too costly.

Assumes that neighbours in the graph share a class.
Departure: classes are normalised as for `harmonic`.
"""

import numpy as np
from scipy import sparse

from sslcore.graphs.operators import edge_rows, with_weights
from sslcore.graphs.solvers import solve_clamped
from sslcore.transductive.harmonic import HarmonicFunction


class WeightedNonlocalLaplacian(HarmonicFunction):
    def _interpolate(
        self, W: sparse.csr_matrix, values: np.ndarray, labelled: np.ndarray
    ) -> np.ndarray:
        counts = np.where(labelled, 1 / labelled.mean(), 1).astype(np.float32)
        weights = W.data * (counts[edge_rows(W)] + counts[W.indices])
        return solve_clamped(with_weights(W, weights), values, labelled)
