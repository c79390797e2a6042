"""Query synthesis: make up items on the boundary between two classes.

A table row can be made up and still be read. A made-up text or image cannot, so for those the
nearest real item is asked about instead.
"""

from collections.abc import Sequence

import numpy as np

from sslcore.active.scores import margin
from sslcore.arrays import Matrix
from sslcore.features.projection import sample_rows
from sslcore.learner import Model
from sslcore.learner.kernels import squared_distances
from sslcore.pool import Pool, Views

_PAIRING_SAMPLE = 2000
_SEARCH_SAMPLE = 50_000
_HALVINGS = 6


def can_synthesise(pool: Pool) -> bool:
    """A made-up row has no embedding, and people cannot read made-up texts or images."""
    return pool.kind == "table" and not pool.embedded


def synthesise(
    pool: Pool,
    model: Model,
    contents: Sequence[Sequence[str]],
    labels: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> list[tuple[str, ...]]:
    """Up to `count` new table rows, those nearest to the boundary first.

    Each row crosses two nearby rows that the model puts in different classes. Every cell is one
    of theirs as it was written, so categories exist and numbers keep their range and style.
    """
    if pool.kind != "table":
        raise ValueError("Only table rows can be synthesised.")
    first, second = _opposite_pairs(pool, model, labels, 2 * count, rng)
    if not len(first):
        return []
    ends = np.array(
        [[contents[a], contents[b]] for a, b in zip(first, second, strict=True)], object
    )
    turns = rng.random(ends[:, 0].shape)
    side = _classes(model, labels)[first]
    low, high = np.zeros(len(first)), np.ones(len(first))
    real = {*map(tuple, contents[:_SEARCH_SAMPLE]), *map(tuple, ends.reshape(2 * len(ends), -1))}
    best: dict[int, tuple[float, tuple[str, ...]]] = {}
    for _ in range(_HALVINGS):
        share = (low + high) / 2
        rows = list(map(tuple, np.where(turns < share[:, None], ends[:, 1], ends[:, 0])))
        proba = model.predict(pool.transform(rows))
        for pair, (row, doubt) in enumerate(zip(rows, margin(proba), strict=True)):
            if row not in real:
                best[pair] = max(best.get(pair, (doubt, row)), (doubt, row))
        low, high = _halve(low, high, proba.argmax(axis=1) == side)
    return list(dict.fromkeys(row for _, row in sorted(best.values(), reverse=True)))[:count]


def nearest_to_boundary(
    pool: Pool,
    model: Model,
    labels: np.ndarray,
    count: int,
    *,
    available: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Up to `count` different open items, each the nearest to a point made up on the boundary."""
    items = np.flatnonzero(available & (labels < 0))
    items = items[sample_rows(len(items), _SEARCH_SAMPLE, rng)]
    first, second = _opposite_pairs(pool, model, labels, min(count, len(items)), rng)
    if not len(first):
        return first
    side = _classes(model, labels)[first]
    low, high = np.zeros(len(first)), np.ones(len(first))
    for _ in range(_HALVINGS):
        points = _between(pool.views[first], pool.views[second], (low + high) / 2)
        low, high = _halve(low, high, model.predict(points).argmax(axis=1) == side)
    picks: list[int] = []
    for distances in squared_distances(points.dense, pool.views.dense[items]):
        distances[picks] = np.inf
        picks.append(int(distances.argmin()))
    return items[picks]


def _classes(model: Model, labels: np.ndarray) -> np.ndarray:
    return np.where(labels >= 0, labels, model.proba.argmax(axis=1))


def _opposite_pairs(
    pool: Pool, model: Model, labels: np.ndarray, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Random items, each with the nearest one of another class. None while there is one class."""
    items = np.union1d(
        sample_rows(len(pool), _PAIRING_SAMPLE, rng), np.flatnonzero(labels >= 0)[:_PAIRING_SAMPLE]
    )
    classes = _classes(model, labels)[items]
    if count <= 0 or (classes == classes[0]).all():
        return items[:0], items[:0]
    starts = rng.choice(len(items), count, replace=count > len(items))
    distances = squared_distances(pool.views.dense[items[starts]], pool.views.dense[items])
    distances[classes[starts, None] == classes] = np.inf
    return items[starts], items[distances.argmin(axis=1)]


def _halve(low: np.ndarray, high: np.ndarray, same: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    middle = (low + high) / 2
    return np.where(same, middle, low), np.where(same, high, middle)


def _between(first: Views, second: Views, share: np.ndarray) -> Views:
    far = share.astype(np.float32)[:, None]

    def point(view: str) -> Matrix:
        a, b = getattr(first, view), getattr(second, view)
        return None if a is None else a + (b - a) * far

    return Views(*map(point, ("dense", "words", "smooth", "links")))
