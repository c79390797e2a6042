"""Solve a graph's linear system for all classes at once."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from sslcore.graphs.operators import laplacian, scale_edges

CACHED_VALUES = 2**18


def conjugate_gradient(
    A: sparse.csr_matrix, B: np.ndarray, *, tol: float = 1e-3, max_iter: int = 1000
) -> np.ndarray:
    """Solve A U = B in float32, for a sparse symmetric positive definite A.

    A is scaled to a unit diagonal (Jacobi preconditioning). The columns are solved as one long
    vector, so they share each pass over A, until the residual is `tol` times the size of B. A
    step carries values only one edge further, so steps also go on while they reach new rows.
    """
    A = sparse.csr_matrix(A, dtype=np.float32)
    diagonal = A.diagonal()
    scale = np.where(diagonal > 0, diagonal, 1) ** -0.5
    A, B = scale_edges(A, scale), np.ascontiguousarray(B * scale[:, None], dtype=np.float32)
    if B.size < CACHED_VALUES:
        return _iterate(A, B, tol, max_iter) * scale[:, None]
    order = reverse_cuthill_mckee(A, symmetric_mode=True)  # Neighbours become close in memory.
    B[order] = _iterate(A[order][:, order], B[order], tol, max_iter)
    return B * scale[:, None]


def _iterate(A: sparse.csr_matrix, residual: np.ndarray, tol: float, max_iter: int) -> np.ndarray:
    size = np.abs(residual).max(initial=0) or np.float32(1)
    residual = residual / size
    solution, direction = np.zeros_like(residual), residual.copy()
    energy = np.vdot(residual, residual)
    goal, reached = tol**2 * energy, 0
    for _ in range(max_iter):
        if energy <= goal:
            before, reached = reached, int(np.sum(np.einsum("ij,ij->i", solution, solution) > 0))
            if reached in (before, len(solution)):
                break
        image = A @ direction
        curvature = np.vdot(direction, image)
        if curvature < 1e-32:  # As exact as float32 can be.
            break
        image *= energy / curvature
        residual -= image
        solution += np.multiply(direction, energy / curvature, out=image)
        energy, previous = np.vdot(residual, residual), energy
        direction *= energy / previous
        direction += residual
    return solution * size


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
