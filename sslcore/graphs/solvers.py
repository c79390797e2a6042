"""Solve a graph's linear system for all classes at once."""

import numpy as np
from scipy import sparse

from sslcore.graphs.operators import edge_rows, with_weights


def conjugate_gradient(
    A: sparse.csr_matrix, B: np.ndarray, *, tol: float = 1e-3, max_iter: int = 1000
) -> np.ndarray:
    """Solve A U = B in float32, for a sparse symmetric positive definite A.

    A is scaled to a unit diagonal (Jacobi preconditioning). The columns share each pass over
    A and stop together, when every residual is below `tol` times its right-hand side.
    """
    A = sparse.csr_matrix(A, dtype=np.float32)
    diagonal = A.diagonal()
    scale = np.where(diagonal > 0, diagonal, 1) ** -0.5
    A = with_weights(A, A.data * scale[edge_rows(A)] * scale[A.indices])
    residual = np.ascontiguousarray(B * scale[:, None], dtype=np.float32)
    solution, direction = np.zeros_like(residual), residual.copy()
    energy = _column_dots(residual, residual)
    goal = tol**2 * energy
    for _ in range(max_iter):
        active = energy > goal
        if not active.any():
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


def _column_dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", a, b)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """A column that is already solved gives 0 / 0, and must stand still."""
    return np.divide(top, bottom, out=np.zeros_like(top), where=bottom > 1e-30)
