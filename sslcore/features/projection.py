"""Fewer dimensions: the leading principal directions of a sample."""

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

_SAMPLE = 10_000


def sample_rows(size: int, limit: int, rng: np.random.Generator) -> np.ndarray:
    """At most `limit` distinct indices below `size`, in order."""
    return np.arange(size) if size <= limit else np.sort(rng.choice(size, limit, replace=False))


class Projection:
    """Principal components, largest first. Sparse rows are not centred."""

    def __init__(self, rows: np.ndarray | sparse.csr_array, width: int, seed: int) -> None:
        rows = rows[sample_rows(rows.shape[0], _SAMPLE, np.random.default_rng(seed))]
        centre = np.zeros(rows.shape[1], np.float32)
        if not sparse.issparse(rows):
            centre = rows.mean(axis=0)
            rows = rows - centre
        _, _, axes = randomized_svd(rows, min(width, *rows.shape), n_iter=3, random_state=seed)
        self.axes = np.ascontiguousarray(axes.T, dtype=np.float32)
        self.offset = centre @ self.axes

    def __call__(self, rows: np.ndarray | sparse.csr_array) -> np.ndarray:
        return np.asarray(rows @ self.axes - self.offset, dtype=np.float32)
