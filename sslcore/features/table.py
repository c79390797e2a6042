"""Table rows as vectors: numbers on a common scale, one slot a category, and free text."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.utils import gen_batches

from sslcore.features.columns import Column, infer_column, is_missing
from sslcore.features.parts import Parts, embeddings_for
from sslcore.features.projection import Projection, sample_runs
from sslcore.features.text import Topics, Words

_FITTED_CELLS, _FITTED_ROWS = 3_000_000, 2_000
_BLOCK_CELLS = 200_000
_MAX_CATEGORIES = 64
_MAX_WIDTH = 512
_TOPICS = 32
_EMBEDDING_WIDTH = 128
# Free text weighs at least as much as this many numbers.
_TEXT_WEIGHT = 4
_QUANTILES = np.linspace(0, 1, 201)


class _Numbers:
    """Standard scores, bent toward ranks the heavier the column's tails are.

    In standard scores a few huge values squeeze all the others together, while ranks lose the gaps
    in a well-behaved column. A missing cell gets the median and a slot that says so.
    """

    def __init__(self, column: Column, cells: Sequence[str]) -> None:
        self.column = column
        values = self._read(cells)
        known = values[~np.isnan(values)]
        self.gaps = len(known) < len(values)
        self.median, self.mean, self.spread = np.median(known), known.mean(), known.std() or 1.0
        self.knots, knot = np.unique(np.quantile(known, _QUANTILES), return_inverse=True)
        self.ranks = (np.bincount(knot, _QUANTILES) / np.bincount(knot) - 0.5) * np.sqrt(12)
        kurtosis = np.mean(((known - self.mean) / self.spread) ** 4)
        self.bend = float(np.clip(1 - 4 / max(kurtosis, 1), 0, 0.8))

    def _read(self, cells: Sequence[str]) -> np.ndarray:
        values = self.column.numbers(cells)
        if self.column.decimal == ",":  # Rows that a program sends later have a decimal point.
            unread = np.flatnonzero(np.isnan(values)).tolist()
            values[unread] = replace(self.column, decimal=".").numbers([cells[at] for at in unread])
        return values.clip(-1e100, 1e100)  # Their squares must stay finite.

    def __call__(self, cells: Sequence[str]) -> np.ndarray:
        values = self._read(cells)
        missing = np.isnan(values)
        values[missing] = self.median
        scores = ((values - self.mean) / self.spread).clip(-6, 6)
        scores += self.bend * (np.interp(values, self.knots, self.ranks) - scores)
        return np.column_stack([scores, missing] if self.gaps else [scores])


class _Categories:
    """One slot for each of the commonest values. Missing is a value; rarer ones have no slot."""

    def __init__(self, cells: Sequence[str]) -> None:
        counts = Counter(map(self._name, cells)).most_common(_MAX_CATEGORIES)
        self.slots = {name: slot for slot, (name, _) in enumerate(counts)}

    @staticmethod
    def _name(cell: str) -> str:
        return "" if is_missing(cell) else cell.strip().casefold()

    def __call__(self, cells: Sequence[str]) -> np.ndarray:
        slot = {cell: self.slots.get(self._name(cell), -1) for cell in set(cells)}
        return np.array([slot[cell] for cell in cells])[:, None] == np.arange(len(self.slots))


class TableFeatures:
    """Identifier columns are left out, and free-text columns are read as one text.

    Embeddings, of that text or of whole rows, take the place of the topics in its words.
    """

    def fit(self, rows: Sequence[Sequence[str]], embeddings: np.ndarray | None, seed: int) -> Parts:
        """A long table is fitted on a sample, and then read a block at a time."""
        limit = max(_FITTED_CELLS // (len(rows[0]) or 1), _FITTED_ROWS)
        sample, at = sample_runs(rows, limit, seed), sample_runs(range(len(rows)), limit, seed)
        cells = list(zip(*sample, strict=True))
        self.columns = [infer_column(values, len(rows)) for values in cells]
        self.coders: dict[int, Callable[[Sequence[str]], np.ndarray]] = {}
        for index, column in enumerate(self.columns):
            if column.kind in ("number", "date"):
                self.coders[index] = _Numbers(column, cells[index])
            elif column.kind == "category":
                self.coders[index] = _Categories(cells[index])
        self.texts = [index for index, column in enumerate(self.columns) if column.kind == "text"]
        self.words = Words(self._text(sample), seed) if self.texts else None
        self.topics = self.embedding = self.narrow = None
        self.weight = np.sqrt(_TEXT_WEIGHT, dtype=np.float32)
        if embeddings is not None:
            vectors = embeddings_for(rows, embeddings)
            self.embedding = Projection(vectors, _EMBEDDING_WIDTH, seed)
            variance = self.embedding(vectors).var(axis=0).sum() or 1
            weight = max(_TEXT_WEIGHT, len(self.coders) / 2)
            self.weight = np.sqrt(weight / variance, dtype=np.float32)
        elif self.words:
            self.topics = Topics(self.words, self.words(self._text(sample)), _TOPICS, seed)
        dense, words, _ = self.transform(sample, None if embeddings is None else embeddings[at])
        if dense.shape[1] > _MAX_WIDTH:
            self.narrow = Projection(dense, _MAX_WIDTH // 2, seed)
            dense = self.narrow(dense)
        return Parts(dense, words) if len(at) == len(rows) else self.transform(rows, embeddings)

    def transform(self, rows: Sequence[Sequence[str]], embeddings: np.ndarray | None) -> Parts:
        vectors = embeddings_for(rows, embeddings) if self.embedding else None
        dense, words = [], []
        for at in gen_batches(len(rows), max(_BLOCK_CELLS // (len(self.columns) or 1), 500)):
            block = list(rows[at])
            if any(len(row) != len(self.columns) for row in block):
                raise ValueError(f"Every row must have {len(self.columns)} cells.")
            words.append(self.words(self._text(block)) if self.words else None)
            slots = self._slots(block, words[-1], None if vectors is None else vectors[at])
            dense.append(self.narrow(slots) if self.narrow else slots)
        return Parts(np.vstack(dense), sparse.vstack(words, "csr") if self.words else None)

    def _text(self, rows: Sequence[Sequence[str]]) -> list[str]:
        return [" ".join(row[index] for index in self.texts) for row in rows]

    def _slots(
        self,
        rows: Sequence[Sequence[str]],
        words: sparse.csr_array | None,
        embeddings: np.ndarray | None,
    ) -> np.ndarray:
        cells = list(zip(*rows, strict=True))
        parts = [coder(cells[index]).astype(np.float32) for index, coder in self.coders.items()]
        if self.embedding:
            parts.append(self.weight * self.embedding(embeddings))
        elif self.topics:
            parts.append(self.weight * self.topics(words))
        return np.hstack(parts) if parts else np.zeros((len(rows), 1), np.float32)
