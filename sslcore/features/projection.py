"""Fewer dimensions: the leading principal directions of a sample."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

T = TypeVar("T")

_SAMPLE = 10_000
_RUN = 50


def sample_rows(size: int, limit: int, rng: np.random.Generator) -> np.ndarray:
    """At most `limit` distinct indices below `size`, in order."""
    return np.arange(size) if size <= limit else np.sort(rng.choice(size, limit, replace=False))


def sample_runs(items: Sequence[T], limit: int, seed: int) -> list[T]:
    """About `limit` of the items, in order. They come in short runs, which a store reads fast."""
    if len(items) <= limit:
        return list(items)
    runs = sample_rows(-(-len(items) // _RUN), limit // _RUN, np.random.default_rng(seed))
    return [item for run in runs.tolist() for item in items[run * _RUN : (run + 1) * _RUN]]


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
