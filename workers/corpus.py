"""A data set's distinct items as the learner sees them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, Self

import numpy as np

from labeling import storage
from labeling.files.values import as_vector
from labeling.models import Dataset, Item
from labeling.services.inserts import among
from labeling.services.labels import chunks
from sslcore.cells import content_of
from sslcore.finder import Finder
from sslcore.types import Ints, no_ints


@dataclass(frozen=True)
class Stored(Sequence[Any]):
    """One field of some items, read only when asked for: a million rows' cells would take 4 GB."""

    ids: Ints
    field: str
    convert: Callable[[Any], Any]
    for_each: Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]] = map

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return replace(self, ids=self.ids[at])
        return next(iter(replace(self, ids=self.ids[[at]])))

    def __iter__(self) -> Iterator[Any]:
        for ids in chunks(self.ids.tolist()):
            values = dict(Item.objects.filter(pk__in=among(ids)).values_list("id", self.field))
            yield from self.for_each(self.convert, (values[each] for each in ids))


@dataclass(frozen=True)
class Corpus:
    """Distinct items in the order of their arrival, so that imports only ever append to it."""

    dataset: Dataset
    """As of the last import that it holds."""
    groups: Ints = field(default_factory=no_ints)
    rows: Ints = field(default_factory=no_ints)
    ids: Ints = field(default_factory=no_ints)
    """Of each group's first item."""

    def __len__(self) -> int:
        return len(self.groups)

    @property
    def contents(self) -> Sequence[Any]:
        """Texts, tuples of cells, or the bytes of image files."""
        kind, columns = self.dataset.kind, self.dataset.columns_with("feature")
        if kind == Dataset.Kind.IMAGE:
            return Stored(self.ids, "image", storage.content_of, storage.for_each)
        return Stored(self.ids, "data", partial(content_of, kind, columns=columns))

    def own_vectors(self, start: int, stop: int) -> np.ndarray | None:
        """None unless the user brought them."""
        for name in self.dataset.columns_with("vector"):
            cells = Stored(self.ids[start:stop], "data", itemgetter(name))
            return np.stack([np.array(as_vector(cell), np.float32) for cell in cells])
        return None

    def start(self, size: int) -> Self:
        if size >= len(self):
            return self
        return replace(self, groups=self.groups[:size], rows=self.rows[:size], ids=self.ids[:size])

    def positions(self, groups: Any) -> Ints:
        """Where each of `groups` is, or -1."""
        return self._finder(np.fromiter(groups, np.int64))

    @cached_property
    def _finder(self) -> Finder:
        return Finder(self.groups)


def identity(dataset: Dataset) -> tuple[int, object]:
    """A key for what a process keeps. Two data sets may have had one id in a restored database."""
    return dataset.pk, dataset.created_at


def corpus_of(dataset: Dataset) -> Corpus:
    """Only items that this process has not seen yet are read."""
    corpus = _corpora.pop(identity(dataset), None)
    if corpus is None or corpus.dataset.items_version > dataset.items_version:
        corpus = _with_items(Corpus(dataset), dataset, after=0)
    elif corpus.dataset.items_version < dataset.items_version:
        corpus = _with_items(corpus, dataset, after=corpus.dataset.items_version)
    _corpora[identity(dataset)] = corpus
    if len(_corpora) > _KEPT:
        del _corpora[next(iter(_corpora))]
    return corpus


_KEPT = 8
_corpora: dict[tuple[int, object], Corpus] = {}


def _with_items(corpus: Corpus, dataset: Dataset, *, after: int) -> Corpus:
    later = dataset.items.in_order().filter(
        origin__sequence__range=(after + 1, dataset.items_version)
    )
    pairs = np.fromiter(later.values_list("group", "id").iterator(), np.dtype((np.int64, 2)))
    groups, first, more = np.unique(pairs[:, 0], return_index=True, return_counts=True)
    at, rows = corpus.positions(groups), corpus.rows.copy()
    rows[at[at >= 0]] += more[at >= 0]
    new = np.flatnonzero(at < 0)
    new = new[np.argsort(first[new])]
    return Corpus(
        copy(dataset),
        np.r_[corpus.groups, groups[new]],
        np.r_[rows, more[new]],
        np.r_[corpus.ids, pairs[first[new], 1]],
    )
