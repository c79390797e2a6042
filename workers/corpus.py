"""A data set's distinct items as the learner sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from django.core.files.storage import default_storage

from labeling.files.values import as_vector
from labeling.models import Dataset
from sslcore.cells import content_of
from sslcore.state import Ints


class StoredImages(Sequence[Any]):
    """Files that are read only when asked for."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return StoredImages(self.names[at])
        with default_storage.open(self.names[at]) as file:
            return file.read()


@dataclass(frozen=True)
class Corpus:
    """Distinct items in the order of their arrival, so that imports only ever append to it."""

    kind: str
    version: int = 0
    groups: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    rows: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    stored: list[Any] = field(default_factory=list)
    """Texts, tuples of cells, or the names of image files."""
    vectors: np.ndarray | None = None
    """The user's own."""

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def contents(self) -> Sequence[Any]:
        return StoredImages(self.stored) if self.kind == Dataset.Kind.IMAGE else self.stored

    def start(self, size: int) -> Self:
        if size >= len(self):
            return self
        return replace(
            self, groups=self.groups[:size], rows=self.rows[:size], stored=self.stored[:size]
        )

    def positions(self, groups: Any) -> Ints:
        """Where each of `groups` is, or -1."""
        wanted = np.fromiter(groups, np.int64)
        if not len(self):
            return np.full(len(wanted), -1)
        found = self._order[np.searchsorted(self.groups, wanted, sorter=self._order) % len(self)]
        return np.where(self.groups[found] == wanted, found, -1)

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.groups)


def identity(dataset: Dataset) -> tuple[int, object]:
    """A key for what a process keeps. Two data sets may have had one id in a restored database."""
    return dataset.pk, dataset.created_at


def corpus_of(dataset: Dataset) -> Corpus:
    """Only items that this process has not seen yet are read."""
    corpus = _corpora.pop(identity(dataset), None)
    if corpus is None or corpus.version > dataset.items_version:
        corpus = Corpus(dataset.kind)
    if corpus.version < dataset.items_version:
        corpus = _with_later_items(corpus, dataset)
    _corpora[identity(dataset)] = corpus
    if len(_corpora) > _KEPT:
        del _corpora[next(iter(_corpora))]
    return corpus


_KEPT = 2
_corpora: dict[tuple[int, object], Corpus] = {}


def _with_later_items(corpus: Corpus, dataset: Dataset) -> Corpus:
    features, own = dataset.columns_with("feature"), dataset.columns_with("vector")
    later = dataset.items.in_order().filter(
        origin__sequence__range=(corpus.version + 1, dataset.items_version)
    )
    counts: dict[int, int] = {}
    stored, vectors = [], []
    for group, data, image in later.values_list("group", "data", "image").iterator():
        counts[group] = counts.get(group, 0) + 1
        if counts[group] == 1:
            stored.append(image or content_of(dataset.kind, data, features))
            vectors += [np.array(as_vector(data[name]), np.float32) for name in own]

    groups, more = np.fromiter(counts, np.int64), np.fromiter(counts.values(), np.int64)
    at, rows = corpus.positions(groups), corpus.rows.copy()
    rows[at[at >= 0]] += more[at >= 0]
    new = np.flatnonzero(at < 0)
    known = [] if corpus.vectors is None else [corpus.vectors]
    return Corpus(
        dataset.kind,
        dataset.items_version,
        np.r_[corpus.groups, groups[new]],
        np.r_[rows, more[new]],
        corpus.stored + [stored[each] for each in new],
        np.vstack(known + [vectors[each] for each in new]) if own and stored else corpus.vectors,
    )
