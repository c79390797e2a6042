"""Solve a graph's linear system for all classes at once."""

import numpy as np
from scipy import sparse

from sslcore.graphs.operators import laplacian, scale_edges


def conjugate_gradient(
    A: sparse.csr_matrix, B: np.ndarray, *, tol: float = 1e-3, max_iter: int = 1000
) -> np.ndarray:
    """Solve A U = B in float32, for a sparse symmetric positive definite A.

    A is scaled to a unit diagonal (Jacobi preconditioning). The columns share each pass over
    A and stop together, when every residual is below `tol` times its right-hand side. A step
    carries values only one edge further, so steps also go on while they reach new rows.
    """
    A = sparse.csr_matrix(A, dtype=np.float32)
    diagonal = A.diagonal()
    scale = np.where(diagonal > 0, diagonal, 1) ** -0.5
    A = scale_edges(A, scale)
    residual = np.ascontiguousarray(B * scale[:, None], dtype=np.float32)
    solution, direction = np.zeros_like(residual), residual.copy()
    energy = _column_dots(residual, residual)
    goal = tol**2 * energy
    reached = 0
    for _ in range(max_iter):
        if (energy <= goal).all():
            reached, before = int(solution.any(axis=1).sum()), reached
            if reached in (before, len(solution)):
                break
        image = A @ direction
        step = _ratio(energy, _column_dots(direction, image))
        image *= step
        residual -= image
        solution += np.multiply(direction, step, out=image)
        energy, previous = _column_dots(residual, residual), energy
        direction *= _ratio(energy, previous)
        direction += residual
    return solution * scale[:, None]


def solve_clamped(
    W: sparse.csr_matrix, values: np.ndarray, fixed: np.ndarray, *, tol: float = 1e-4
) -> np.ndarray:
    """Keep the `fixed` rows of `values` and make every other row its neighbours' average.

    The other rows' values are the starting point, and stay if they are level and no fixed
    row is connected to them.
    """
    free = np.flatnonzero(~fixed)
    L = laplacian(W)[free]
    solution = values.astype(np.float32)
    solution[free] -= conjugate_gradient(L[:, free], L @ solution, tol=tol)
    return solution


def _column_dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", a, b)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """A column that is already solved gives 0 / 0, and must stand still."""
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 1e-30)
