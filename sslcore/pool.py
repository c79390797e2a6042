"""A data set's distinct items with all the work that rounds share: features and the graph."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from sslcore.features.image import ImageFeatures
from sslcore.features.table import TableFeatures
from sslcore.features.text import TextFeatures
from sslcore.graphs import knn_graph, knn_weights, transition_matrix
from sslcore.graphs.knn import extend_graph

NEIGHBOURS = 12
_SMOOTHING_STEPS = 8
_FROM_NEIGHBOURS = 0.75
# Features are fitted again once the pool has grown by half or, while it is small, by a tenth.
_SMALL = 2000
_GROWTH, _SMALL_GROWTH = 1.5, 1.1
_FEATURES: dict[str, Any] = {"text": TextFeatures, "table": TableFeatures, "image": ImageFeatures}


@dataclass(frozen=True)
class Views:
    """Some rows, in every form that a learner reads."""

    dense: np.ndarray  # Centred, and scaled so that the pool's mean squared length is 1.
    words: sparse.csr_array | None
    smooth: np.ndarray  # `dense`, averaged over the graph.
    links: sparse.csr_array  # Rows x pool items: where each row sits on the graph. Sums to 1.
    pixels: np.ndarray | None = None  # Small images as they are.

    def __len__(self) -> int:
        return len(self.dense)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.dense.shape

    def __getitem__(self, rows: np.ndarray | slice) -> "Views":
        words = None if self.words is None else self.words[rows]
        pixels = None if self.pixels is None else self.pixels[rows]
        return Views(self.dense[rows], words, self.smooth[rows], self.links[rows], pixels)

    def __add__(self, other: "Views") -> "Views":
        return Views(
            np.vstack([self.dense, other.dense]),
            None if self.words is None else sparse.vstack([self.words, other.words], "csr"),
            np.vstack([self.smooth, other.smooth]),
            sparse.vstack([self.links, other.links], "csr"),
            None
            if self.pixels is None or other.pixels is None
            else np.r_[self.pixels, other.pixels],
        )


class Neighbourhood:
    """The neighbour graph of some points, and the points averaged over it."""

    def __init__(self, points: np.ndarray, neighbours: int, seed: int) -> None:
        self.points, self.neighbours, self.seed = points, neighbours, seed
        self.graph = knn_graph(points, neighbours, seed=seed)
        step, self.smooth = transition_matrix(self.graph), points
        for _ in range(_SMOOTHING_STEPS):
            self.smooth = _smoothed(points, step @ self.smooth)

    def place(self, others: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
        """Other points' smoothed positions, and their links to these."""
        weights = knn_weights(self.points, others, self.neighbours, seed=self.seed)
        links = sparse.csr_array(transition_matrix(weights))
        return _smoothed(others, links @ self.smooth), links

    def extended(self, others: np.ndarray) -> Self:
        """With these points as well. The earlier ones keep their smoothed positions."""
        grown, old = copy(self), len(self.points)
        grown.points = np.vstack([self.points, others])
        grown.graph = extend_graph(self.graph, grown.points, self.neighbours, seed=self.seed)
        step, grown.smooth = transition_matrix(grown.graph)[old:], np.vstack([self.smooth, others])
        for _ in range(_SMOOTHING_STEPS):
            grown.smooth[old:] = _smoothed(others, step @ grown.smooth)
        return grown


class Pool:
    """Made by `build_pool`."""

    def __init__(
        self, kind: str, contents: Sequence[Any], embeddings: np.ndarray | None, seed: int
    ) -> None:
        self.kind, self.embedded, self.fitted = kind, embeddings is not None, len(contents)
        self.embedding_width = 0 if embeddings is None else np.shape(embeddings)[1]
        self.features = _FEATURES[kind]()
        dense, words, pixels = self.features.fit(contents, embeddings, seed)
        self.centre = dense.mean(axis=0, dtype=np.float64).astype(np.float32)
        dense = dense - self.centre
        squares = np.einsum("ij,ij->i", dense, dense).mean(dtype=np.float64)
        self.scale = float(np.sqrt(squares)) or 1.0
        dense /= self.scale
        self._hold(Neighbourhood(dense, NEIGHBOURS, seed), words, pixels)

    def __len__(self) -> int:
        return len(self.views)

    @property
    def space(self) -> tuple[bool, int]:
        """Equal for a pool and its extensions, whose views one model can read."""
        return self.embedded, self.fitted

    def standardise(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.centre) / self.scale

    def transform(self, contents: Sequence[Any], embeddings: np.ndarray | None = None) -> Views:
        """The views of rows outside the pool. They change nothing in it, nor in each other."""
        if not len(contents):
            return self.views[:0]
        dense, words, pixels = self.features.transform(contents, embeddings)
        dense = self.standardise(dense)
        return Views(dense, words, *self.near.place(dense), pixels)

    def extended(self, contents: Sequence[Any], embeddings: np.ndarray | None = None) -> Self:
        """A pool with these items at its end, on the same features and with a grown graph."""
        dense, words, pixels = self.features.transform(contents, embeddings)
        grown = copy(self)
        grown._hold(
            self.near.extended(self.standardise(dense)),
            None if words is None else sparse.vstack([self.views.words, words], "csr"),
            None if pixels is None else np.r_[self.views.pixels, pixels],
        )
        return grown

    def for_new_rows(self) -> Self:
        """A copy with only what `transform` needs."""
        slim, near = copy(self), copy(self.near)
        slim.near, slim.views = near, self.views[np.arange(0)]
        del slim.graph, near.graph
        return slim

    def _hold(
        self, near: Neighbourhood, words: sparse.csr_array | None, pixels: np.ndarray | None
    ) -> None:
        self.near, self.graph = near, near.graph
        itself = sparse.eye_array(len(near.points), dtype=np.float32, format="csr")
        self.views = Views(near.points, words, near.smooth, itself, pixels)


def features_suit(fitted: int, size: int) -> bool:
    """Whether features fitted on `fitted` items still suit a pool that has grown to `size`."""
    return fitted <= size <= fitted * (_SMALL_GROWTH if fitted < _SMALL else _GROWTH)


def _smoothed(own: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Overwrites `neighbours`."""
    neighbours -= own
    neighbours *= _FROM_NEIGHBOURS
    neighbours += own
    return neighbours


def build_pool(
    kind: str, contents: Sequence[Any], *, embeddings: np.ndarray | None = None, seed: int = 0
) -> Pool:
    """Fit features and the neighbour graph.

    `contents` holds strings for "text", tuples of cell strings for "table" and, for "image",
    uint8 arrays, Pillow images or files. Without `embeddings`, text is learned from its words alone
    and images from their pixels.
    """
    if kind not in _FEATURES:
        raise ValueError(f"The kind must be one of {', '.join(_FEATURES)}, not {kind!r}.")
    if not len(contents):
        raise ValueError("There are no items to learn from.")
    return Pool(kind, contents, embeddings, seed)
