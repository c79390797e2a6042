"""A picture of a graph in the plane, in time linear in its nodes.

Neighbours attract and random pairs repel, with the forces of UMAP (McInnes, Healy and Melville
2018) for the kernel 1 / (1 + d^2). Unlike UMAP, all nodes move at once, each toward one of its
neighbours drawn without regard to weight.
"""

import numpy as np
from scipy import sparse

STEPS = 1_000
REPELLERS = 2
START_SPREAD = 5
LONGEST_PUSH = 4


def layout(graph: sparse.csr_matrix, start: np.ndarray, *, seed: int = 0) -> np.ndarray:
    """Points in the unit square. `start` has a rough x and y for each node."""
    rng = np.random.default_rng(seed)
    count = len(start)
    if count < 2:
        return np.full((count, 2), 0.5)
    spread = START_SPREAD * (start - start.mean(axis=0)) / (start.std() or 1)
    x, y = np.ascontiguousarray((spread + rng.normal(0, 0.1, spread.shape)).T, np.float32)
    linked = sparse.csr_matrix(graph + sparse.diags_array((np.diff(graph.indptr) == 0) * 1.0))
    first, degrees = linked.indptr[:-1], np.diff(linked.indptr)
    for rate in np.linspace(1, 0, STEPS, endpoint=False, dtype=np.float32):
        neighbour = linked.indices[first + (rng.random(count) * degrees).astype(np.int32)]
        dx, dy = x[neighbour] - x, y[neighbour] - y
        # Both ends of an edge would move in UMAP; here one end makes up for the other.
        pull = rate * np.minimum(4 / (1 + dx * dx + dy * dy), 1)
        x, y = x + pull * dx, y + pull * dy
        for shift in rng.integers(1, count, REPELLERS):
            dx, dy = x - np.roll(x, shift), y - np.roll(y, shift)
            squared = dx * dx + dy * dy
            push = 2 / ((0.001 + squared) * (1 + squared))
            x += rate * (push * dx).clip(-LONGEST_PUSH, LONGEST_PUSH)
            y += rate * (push * dy).clip(-LONGEST_PUSH, LONGEST_PUSH)
    points = np.column_stack([x, y])
    return (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
