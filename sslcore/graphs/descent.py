"""First-order optimisers for the energy tr(U'AU) / 2 - tr(B'U) + sum of l1 |U|.

A's eigenvalues must lie between 0 and 2, which fixes the step sizes. An optimiser yields, for
each point, the move that it wants and the step size behind it, and `descend` applies the L1
term by soft thresholding with that step size.
"""

from collections.abc import Callable, Iterator

import numpy as np
from scipy import sparse

Gradient = Callable[[np.ndarray], np.ndarray]
Moves = Iterator[tuple[np.ndarray, np.ndarray | float]]


def gradient_descent(U: np.ndarray, gradient: Gradient, steps: int) -> Moves:
    for _ in range(steps):
        yield -0.95 * gradient(U), 0.95


def heavy_ball(U: np.ndarray, gradient: Gradient, steps: int) -> Moves:
    previous = U.copy()
    for _ in range(steps):
        momentum, previous = 0.9 * (U - previous), U.copy()
        yield momentum - gradient(U), 1.0


def nesterov(U: np.ndarray, gradient: Gradient, steps: int) -> Moves:
    previous = U.copy()
    for step in range(steps):
        momentum, previous = step / (step + 3) * (U - previous), U.copy()
        yield momentum - 0.5 * gradient(U + momentum), 0.5


def adagrad(U: np.ndarray, gradient: Gradient, steps: int) -> Moves:
    squares = np.zeros_like(U)
    for _ in range(steps):
        slope = gradient(U)
        squares += slope**2
        rate = 0.05 / (np.sqrt(squares) + 1e-8)
        yield -rate * slope, rate


def adam(U: np.ndarray, gradient: Gradient, steps: int) -> Moves:
    mean, squares = np.zeros_like(U), np.zeros_like(U)
    for step in range(1, steps + 1):
        slope = gradient(U)
        mean += 0.1 * (slope - mean)
        squares += 0.001 * (slope**2 - squares)
        # At a constant rate Adam circles the minimum at a distance larger than most of U.
        rate = 0.05 * (1 - step / steps) / (np.sqrt(squares / (1 - 0.999**step)) + 1e-8)
        yield -rate * mean / (1 - 0.9**step), rate


OPTIMIZERS = {f.__name__: f for f in (gradient_descent, heavy_ball, nesterov, adagrad, adam)}


def descend(
    A: sparse.csr_matrix, B: np.ndarray, optimizer: str, steps: int, l1: np.ndarray | None = None
) -> np.ndarray:
    """Minimise the energy from U = 0."""
    U = np.zeros_like(B)
    for move, rate in OPTIMIZERS[optimizer](U, lambda point: A @ point - B, steps):
        U += move
        if l1 is not None:
            U -= np.clip(U, -rate * l1, rate * l1)
    return U
