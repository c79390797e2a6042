"""A data set's distinct items as the learner sees them, and their cached features and graph."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from django.core.files.storage import default_storage
from PIL import Image

from labeling import storage
from labeling.files.values import as_text
from labeling.models import Dataset
from sslcore.pool import Pool, build_pool
from sslcore.state import Ints


@dataclass(frozen=True)
class Corpus:
    """Distinct items in the order of their arrival, so that imports only ever append to it."""

    groups: Ints
    rows: Ints
    contents: list[Any]

    def positions(self, groups: Any) -> Ints:
        """Where each of `groups` is, or -1."""
        wanted = np.fromiter(groups, np.int64)
        order = np.argsort(self.groups)
        found = order[np.searchsorted(self.groups, wanted, sorter=order) % len(order)]
        return np.where(self.groups[found] == wanted, found, -1)


def content_of(dataset: Dataset, data: dict[str, Any], features: list[str]) -> Any:
    cells = tuple(as_text(data.get(name)) for name in features)
    return cells[0] if dataset.kind == Dataset.Kind.TEXT else cells


def corpus_of(dataset: Dataset) -> Corpus:
    return _corpus(dataset, dataset.created_at, dataset.items_version)


def pool_of(dataset: Dataset, embeddings: np.ndarray | None) -> Pool:
    """From this process's memory, else from storage, else built and stored."""
    folder = f"{storage.folder_of(dataset)}/features"
    name = f"{folder}/{dataset.items_version}-{'plain' if embeddings is None else 'embedded'}"
    key = (dataset.created_at, name)
    if key not in _pools:
        pool = storage.load_cache(name)
        if pool is None:
            pool = build_pool(dataset.kind, corpus_of(dataset).contents, embeddings=embeddings)
            storage.save_cache(name, pool, alone=True)
        _pools.clear()
        _pools[key] = pool
    return _pools[key]


_pools: dict[tuple[object, str], Pool] = {}


@lru_cache(maxsize=2)
def _corpus(dataset: Dataset, created_at: object, version: int) -> Corpus:
    """`created_at` tells apart data sets that had the same id in a restored database."""
    features = dataset.columns_with("feature")
    items = dataset.items.in_order().filter(origin__sequence__lte=version)
    rows: dict[int, int] = {}
    contents = []
    for group, data, image in items.values_list("group", "data", "image").iterator():
        rows[group] = rows.get(group, 0) + 1
        if rows[group] == 1:
            contents.append(_pixels(image) if image else content_of(dataset, data, features))
    return Corpus(np.fromiter(rows, np.int64), np.fromiter(rows.values(), np.int64), contents)


def _pixels(name: str) -> np.ndarray:
    with default_storage.open(name) as file:
        return np.asarray(Image.open(file))
