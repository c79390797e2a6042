"""A data set's distinct items with all the work that rounds share: features and the graph."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from sslcore.features.image import ImageFeatures
from sslcore.features.table import TableFeatures
from sslcore.features.text import TextFeatures
from sslcore.graphs import knn_graph, knn_weights, transition_matrix

NEIGHBOURS = 12
_SMOOTHING_STEPS = 8
_FROM_NEIGHBOURS = 0.75
_FEATURES: dict[str, Any] = {"text": TextFeatures, "table": TableFeatures, "image": ImageFeatures}


@dataclass(frozen=True)
class Views:
    """Some rows, in every form that a learner reads."""

    dense: np.ndarray  # Centred, and scaled so that the pool's mean squared length is 1.
    words: sparse.csr_array | None
    smooth: np.ndarray  # `dense`, averaged over the graph.
    links: sparse.csr_array  # Rows x pool items: where each row sits on the graph. Sums to 1.

    def __len__(self) -> int:
        return len(self.dense)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.dense.shape

    def __getitem__(self, rows: np.ndarray | slice) -> "Views":
        words = None if self.words is None else self.words[rows]
        return Views(self.dense[rows], words, self.smooth[rows], self.links[rows])

    def __add__(self, other: "Views") -> "Views":
        return Views(
            np.vstack([self.dense, other.dense]),
            None if self.words is None else sparse.vstack([self.words, other.words], "csr"),
            np.vstack([self.smooth, other.smooth]),
            sparse.vstack([self.links, other.links], "csr"),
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


class Pool:
    """Made by `build_pool`."""

    def __init__(
        self, kind: str, contents: Sequence[Any], embeddings: np.ndarray | None, seed: int
    ) -> None:
        self.kind = kind
        self.embedded = kind == "text" and embeddings is not None
        self.features = _FEATURES[kind]()
        dense, words = self.features.fit(contents, embeddings, seed)
        self.centre = dense.mean(axis=0, dtype=np.float64).astype(np.float32)
        self.scale = float(np.sqrt(dense.var(axis=0, dtype=np.float64).sum())) or 1.0
        dense = self.standardise(dense)
        self.near = Neighbourhood(dense, NEIGHBOURS, seed)
        self.graph = self.near.graph
        itself = sparse.eye_array(len(dense), dtype=np.float32, format="csr")
        self.views = Views(dense, words, self.near.smooth, itself)

    def __len__(self) -> int:
        return len(self.views)

    def standardise(self, vectors: np.ndarray) -> np.ndarray:
        return (vectors - self.centre) / self.scale

    def transform(self, contents: Sequence[Any], embeddings: np.ndarray | None = None) -> Views:
        """The views of rows outside the pool. They change nothing in it, nor in each other."""
        if not len(contents):
            return self.views[:0]
        dense, words = self.features.transform(contents, embeddings)
        dense = self.standardise(dense)
        return Views(dense, words, *self.near.place(dense))


def _smoothed(own: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    return _FROM_NEIGHBOURS * neighbours + (1 - _FROM_NEIGHBOURS) * own


def build_pool(
    kind: str, contents: Sequence[Any], *, embeddings: np.ndarray | None = None, seed: int = 0
) -> Pool:
    """Fit features and the neighbour graph.

    `contents` holds strings for "text", tuples of cell strings for "table" and uint8 arrays for
    "image". Text without `embeddings` is learned from its words alone.
    """
    if kind not in _FEATURES:
        raise ValueError(f"The kind must be one of {', '.join(_FEATURES)}, not {kind!r}.")
    if not len(contents):
        raise ValueError("There are no items to learn from.")
    return Pool(kind, contents, embeddings, seed)
