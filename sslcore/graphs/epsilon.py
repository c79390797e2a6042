"""The epsilon-neighbourhood graph (survey 7.3.1): rows within one fixed distance are linked."""

import numpy as np
from scipy import sparse

from sslcore.arrays import Matrix
from sslcore.graphs.knn import from_lists
from sslcore.graphs.neighbors import nearest


def epsilon_graph(
    X: Matrix, radius: float | None = None, *, max_neighbors: int = 64, seed: int | None = 0
) -> sparse.csr_matrix:
    """Link rows at most `radius` apart, with weights exp(-2 d^2 / radius^2).

    The default radius gives nine rows in ten at least five neighbours. A row picks at most
    `max_neighbors`, its nearest, so that no radius can make the graph dense.
    """
    indices, distances = nearest(X, max_neighbors, seed=seed)
    if radius is None:
        radius = float(np.quantile(distances[:, :5].max(axis=1, initial=0), 0.9))
    elif radius <= 0:
        raise ValueError(f"The radius must be positive, not {radius}.")
    weights = np.exp(-2 * (distances / (radius or 1)) ** 2) * (distances <= radius)
    W = from_lists(indices, weights, len(indices))
    return W.maximum(W.T)
