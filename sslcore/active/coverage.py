"""Diverse batches: each pick covers the most weight that earlier picks have left uncovered."""

import heapq

import numpy as np

from sslcore.arrays import in_blocks
from sslcore.learner.kernels import squared_distances


def cover(
    points: np.ndarray, weights: np.ndarray, taken: np.ndarray, count: int, gamma: float
) -> np.ndarray:
    """The first `count` rows of `points` in greedy order.

    A point is covered by its similarity exp(-gamma distance^2) to the nearest pick or row of
    `taken`. A pick's gain can only fall as others are made, so most need no second look.
    """
    similar = squared_distances(points, points)
    similar *= -gamma
    np.exp(similar, out=similar)
    covered = np.zeros(len(points), np.float32)
    if len(taken):
        gaps = in_blocks(lambda rows: squared_distances(rows, taken).min(axis=1), points, 512)
        covered = np.exp(-gamma * gaps)
    weights = weights.astype(np.float32)
    gains = in_blocks(lambda rows: np.maximum(rows - covered, 0) @ weights, similar, 64)
    heap = [(-gain, row) for row, gain in enumerate(gains.tolist())]
    heapq.heapify(heap)
    picks: list[int] = []
    while heap and len(picks) < count:
        _, row = heapq.heappop(heap)
        entry = (-float(np.maximum(similar[row] - covered, 0) @ weights), row)
        if heap and entry > heap[0]:
            heapq.heappush(heap, entry)
        else:
            picks.append(row)
            np.maximum(covered, similar[row], out=covered)
    return np.array(picks, dtype=np.int64)
