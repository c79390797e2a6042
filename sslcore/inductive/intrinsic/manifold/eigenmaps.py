"""Classification on Laplacian eigenmaps (Belkin and Niyogi 2004; survey 6.3.2).

The graph's smoothest eigenvectors are coordinates for the manifold, found without labels. A
linear least-squares classifier is then fitted in those coordinates.

Assumes that the rows lie on a manifold of few dimensions, along which classes change slowly.
Departure: the fit has a ridge, and leave-one-out error chooses how many eigenvectors to keep,
where the paper takes one for every five labels.
"""

import numpy as np
from scipy import sparse

from sslcore.graphs import degrees
from sslcore.graphs.operators import component_sums
from sslcore.graphs.spectral import smoothest_eigenvectors
from sslcore.inductive.linear import choose, fit_ridge, ridge_probabilities
from sslcore.transductive.base import GraphClassifier


class LaplacianEigenmaps(GraphClassifier):
    """It keeps from 1 to 8 eigenvectors a class, and at most `max_components`."""

    def __init__(
        self, *, max_components: int = 160, n_neighbors: int = 12, random_state: int | None = 0
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.max_components = max_components

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        # A component with no label would use up an eigenvector and teach nothing.
        rows = np.flatnonzero(component_sums(W, (y >= 0).astype(np.float32)))
        scores, W, y = np.zeros((len(y), len(self.classes_))), W[rows][:, rows], y[rows]
        most = min(self.max_components, len(rows))
        widths = [*dict.fromkeys(min(each * len(self.classes_), most) for each in (1, 2, 4, 8))]
        _, vectors = smoothest_eigenvectors(W, max(widths), seed=self.random_state)
        vectors = vectors * np.sqrt(degrees(W).sum() / degrees(W))[:, None]

        def coordinates(width: int) -> np.ndarray:
            return vectors[:, :width] / np.sqrt(width)

        self.n_components_ = choose(widths, lambda width: coordinates(width)[y >= 0], y[y >= 0])
        Z = coordinates(self.n_components_)
        scores[rows] = fit_ridge(Z[y >= 0], y[y >= 0]).predict(Z)
        return ridge_probabilities(scores)
