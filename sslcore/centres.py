"""k-means centres that stay sparse when the rows are."""

import numpy as np

from sslcore.arrays import Matrix, group_means
from sslcore.graphs import nearest

MAX_ROWS = 10_000


def kmeans_centres(X: Matrix, count: int, rng: np.random.Generator, steps: int = 10) -> Matrix:
    """At most `count` centres, by Lloyd's steps on a sample; a centre with no rows is dropped.

    scikit-learn's centres are always dense, which for 1,000 centres of word counts is gigabytes.
    """
    X = X[rng.permutation(X.shape[0])[:MAX_ROWS]]
    centres, members = X[:count], np.empty(0, dtype=np.intp)
    for _ in range(steps):
        previous, members = members, np.unique(assign(centres, X), return_inverse=True)[1]
        if np.array_equal(previous, members):
            break
        centres = group_means(members, X)
    return centres


def assign(centres: Matrix, X: Matrix) -> np.ndarray:
    """The number of each row's nearest centre."""
    return nearest(centres, 1, queries=X)[0][:, 0]
