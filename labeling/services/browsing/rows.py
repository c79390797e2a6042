"""A data set's items in order of arrival, and the search index over them.

A worker indexes them in blocks, so that new items change only the last one, and an import pays
nothing. The same code serves SQLite and PostgreSQL, so both find the same items.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import count

import numpy as np

from labeling.files.values import as_text, joined_cells
from labeling.models import Dataset, Item
from labeling.services.arrays import Arrays, read_arrays, save_arrays
from labeling.services.browsing.stored import integers
from labeling.services.browsing.words import holding, index_texts
from labeling.services.inserts import among
from labeling.services.labels import chunks

BLOCK = 10_000
# So many items that no worker has indexed yet are indexed by the request that searches them.
ON_THE_SPOT = 2_000


class Rows:
    def __init__(self, ids: np.ndarray, groups: np.ndarray) -> None:
        self.ids, self.groups = ids, groups
        self._by_id, self._by_group = np.argsort(ids), np.argsort(groups)
        self._sorted_ids, self._sorted_groups = ids[self._by_id], groups[self._by_group]

    def __len__(self) -> int:
        return len(self.ids)

    def of_ids(self, ids: np.ndarray) -> np.ndarray:
        """The row of each of these items, or -1."""
        return np.append(self._by_id, -1)[_find(self._sorted_ids, ids)]

    def place_in(self, groups: np.ndarray) -> np.ndarray:
        """Where each row's group is among these ascending ones, or -1."""
        places = np.empty(len(self), np.int64)
        places[self._by_group] = _find(groups, self._sorted_groups)
        return places

    def among(self, groups: np.ndarray) -> np.ndarray:
        """Which rows have one of these groups."""
        groups = np.sort(groups)
        first = self._sorted_groups.searchsorted(groups, "left")
        after = self._sorted_groups.searchsorted(groups, "right")
        edges = np.bincount(first, minlength=len(self) + 1)
        edges -= np.bincount(after, minlength=len(self) + 1)
        found = np.zeros(len(self), bool)
        found[self._by_group[edges[:-1].cumsum() > 0]] = True
        return found


def rows_of(dataset: Dataset) -> Rows:
    return _rows(dataset, dataset.created_at, dataset.items_version)


def unindexed(dataset: Dataset) -> int:
    return max(dataset.item_count - sum(len(block["ids"]) for block in _blocks(dataset)), 0)


def search(dataset: Dataset, words: set[str]) -> np.ndarray:
    """Which rows hold all these words. Rows that wait for a worker's index count as without."""
    rows = rows_of(dataset)
    found = [holding(block, len(block["ids"]), words) for block in _blocks(dataset)]
    rest = rows.ids[sum(map(len, found)) :]
    if 0 < len(rest) <= ON_THE_SPOT:
        index = _index_on_the_spot(dataset, dataset.created_at, tuple(rest.tolist()))
        found.append(holding(index, len(rest), words))
    return np.concatenate([*found, np.zeros(len(rest), bool)])[: len(rows)]


def index_rows(dataset: Dataset, report: Callable[[float], None]) -> None:
    """Bring the index up to date, and `report` the share that is done."""
    if missing := unindexed(dataset):
        rows = rows_of(dataset)
        for start in range((len(rows) - missing) // BLOCK * BLOCK, len(rows), BLOCK):
            report(start / len(rows))
            ids, groups = rows.ids[start : start + BLOCK], rows.groups[start : start + BLOCK]
            index = index_texts(_texts(dataset, ids.tolist()))
            save_arrays(dataset, f"words-{start // BLOCK}", index | {"ids": ids, "groups": groups})


@lru_cache(maxsize=4)
def _rows(dataset: Dataset, created_at: object, version: int) -> Rows:
    """`created_at` tells apart data sets that had the same id in a restored database."""
    parts = [np.column_stack([block["ids"], block["groups"]]) for block in _blocks(dataset)]
    if (known := sum(map(len, parts))) < dataset.item_count:
        imports = dataset.imports.filter(sequence__lte=version)
        if parts:
            last = dataset.imports.get(items=int(parts[-1][-1, 0]))
            imports = imports.filter(sequence__gte=last.sequence)
        newest = Item.objects.filter(origin__in=imports)
        ids, groups, sequences = integers(newest, "id", "group", "origin__sequence")
        order = np.lexsort([ids, sequences])[known - dataset.item_count :]
        parts.append(np.column_stack([ids, groups])[order])
    ids, groups = np.concatenate([np.empty((0, 2), np.int64), *parts])[: dataset.item_count].T
    return Rows(ids.copy(), groups.copy())


def _blocks(dataset: Dataset) -> Iterator[Arrays]:
    """From the first, for as long as they cover the rows without a gap."""
    files = {file.name: file for file in dataset.array_files.filter(name__startswith="words-")}
    for number in count():
        file = files.get(f"words-{number}")
        if not (block := file and read_arrays(file)):
            return
        yield block
        if len(block["ids"]) < BLOCK:
            return


@lru_cache(maxsize=4)
def _index_on_the_spot(dataset: Dataset, created_at: object, ids: tuple[int, ...]) -> Arrays:
    return index_texts(_texts(dataset, list(ids)))


def _texts(dataset: Dataset, ids: list[int]) -> Iterator[str]:
    columns = dataset.columns_with("feature", "extra")
    for chunk in chunks(ids):
        items = Item.objects.filter(pk__in=among(chunk)).values_list("id", "external_id", "data")
        texts = {
            pk: f"{as_text(name)} {joined_cells([*map(data.get, columns)])}"
            for pk, name, data in items.iterator(100)
        }
        yield from map(texts.__getitem__, chunk)


def _find(ascending: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Where each of `values` is, or -1."""
    if not len(ascending):
        return np.full(len(values), -1)
    places = ascending.searchsorted(values).clip(max=len(ascending) - 1)
    return np.where(ascending[places] == values, places, -1)
