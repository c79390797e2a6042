"""Approximate nearest neighbours of dense rows: each query searches only its nearest cells.

Cells come from k-means. All queries that visit a cell are compared with it in one matrix
product, which is faster than scanning the cells a query at a time.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.utils import gen_batches
from sklearn.utils.extmath import row_norms

from sslcore.arrays import group_means
from sslcore.graphs.brute_force import brute_force

Hits = tuple[np.ndarray, np.ndarray, np.ndarray]  # Queries, rows and their squared distances.

# Cells grow with the root of the rows up to this size; beyond it, their centres get cells too.
LARGEST_CELL = 320
FEW_CENTRES = 1_000
QUERIES_AT_ONCE = 350_000


def inverted_file(
    X: np.ndarray, queries: np.ndarray, k: int, seed: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Like `brute_force`, in nearly linear time.

    On 64 columns it finds about 97% of the true neighbours among 100,000 rows and 75% among a
    million. Rows that are almost as near replace the others, and graph methods lose nothing by it.
    """
    centres = _cell_centres(X, seed)
    visits = _cells(centres, queries, min(6 if X.shape[1] <= 64 else 12, len(centres)), seed)
    cells = visits[:, 0] if queries is X else _cells(centres, X, 1, seed)[:, 0]
    members = _split(cells, len(centres))
    indices = np.empty((len(queries), k), dtype=np.intp)
    squared = np.empty(indices.shape, dtype=X.dtype)
    by_cell = np.argsort(visits[:, 0], kind="stable")
    for batch in gen_batches(len(queries), QUERIES_AT_ONCE):
        at = by_cell[batch]
        indices[at], squared[at] = _search(X, members, queries[at], visits[at], k)
    return indices, squared


def _search(
    X: np.ndarray, members: list[np.ndarray], queries: np.ndarray, visits: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    # The k-th nearest row in a query's own cell bounds what is worth keeping from the others.
    indices = np.zeros((len(queries), k), dtype=np.intp)
    squared = np.full(indices.shape, np.inf, dtype=X.dtype)
    for rows, own in zip(members, _split(visits[:, 0], len(members)), strict=True):
        if len(rows) >= k and len(own):
            nearest, squared[own] = brute_force(X[rows], queries[own], k)
            indices[own] = rows[nearest]
    homeless = np.isinf(squared[:, -1])
    indices[homeless], squared[homeless] = brute_force(X, queries[homeless], k)
    bounds = np.where(homeless, 0, squared[:, -1])

    hits: list[Hits] = [(np.arange(len(queries)).repeat(k), indices.ravel(), squared.ravel())]
    for rows, slots in zip(members, _split(visits[:, 1:].ravel(), len(members)), strict=True):
        guests = slots // max(visits.shape[1] - 1, 1)
        hits.extend(_closer_than(bounds, X, rows, queries, guests[bounds[guests] > 0]))
    return _best(*map(np.concatenate, zip(*hits, strict=True)), k=k)


def _cells(centres: np.ndarray, rows: np.ndarray, count: int, seed: int | None) -> np.ndarray:
    if len(centres) <= FEW_CENTRES:
        return brute_force(centres, rows, count)[0]
    return inverted_file(centres, rows, count, seed)[0]


def _cell_centres(X: np.ndarray, seed: int | None) -> np.ndarray:
    count = max(int(np.sqrt(len(X))), len(X) // LARGEST_CELL)
    sample = X[np.random.default_rng(seed).permutation(len(X))[: 40 * count]]
    centres = sample[:count]
    for _ in range(6):
        cells = _cells(centres, sample, 1, seed)[:, 0]
        centres = group_means(np.unique(cells, return_inverse=True)[1], sample)
    return centres


def _split(cells: np.ndarray, count: int) -> list[np.ndarray]:
    """The positions that hold each cell number."""
    order = np.argsort(cells.astype(np.min_scalar_type(count)), kind="stable")  # A radix sort.
    return np.split(order, np.bincount(cells, minlength=count).cumsum()[:-1])


def _closer_than(
    bounds: np.ndarray, X: np.ndarray, rows: np.ndarray, queries: np.ndarray, guests: np.ndarray
) -> Iterator[Hits]:
    if rows.size == 0 or guests.size == 0:
        return
    cell = X[rows]
    half_norms = row_norms(cell, squared=True) / 2
    for batch in gen_batches(len(guests), max(2**19 // len(rows), 1)):
        who = guests[batch]
        block = queries[who]
        norms = row_norms(block, squared=True)
        closeness = block @ cell.T
        closeness -= half_norms
        found = np.flatnonzero(closeness > ((norms - bounds[who]) / 2)[:, None])
        query, row = np.divmod(found, len(rows))
        yield who[query], rows[row], np.maximum(norms[query] - 2 * closeness.ravel()[found], 0)


def _best(
    queries: np.ndarray, rows: np.ndarray, squared: np.ndarray, *, k: int
) -> tuple[np.ndarray, np.ndarray]:
    # The bits of a non-negative float sort as it does, so one key orders by query and distance.
    order = np.argsort(queries << 32 | squared.astype(np.float32).view(np.int32))
    counts = np.bincount(queries)
    best = order[(counts.cumsum() - counts)[:, None] + np.arange(k)]
    return rows[best], squared[best]
