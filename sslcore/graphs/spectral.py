"""Functions of a graph's matrix that need only products with it."""

import numpy as np
from numpy.polynomial import chebyshev
from scipy import linalg, sparse

from sslcore.graphs.operators import identity, normalized_adjacency


def apply_polynomial(A: sparse.csr_matrix, coefficients: np.ndarray, B: np.ndarray) -> np.ndarray:
    """p(A) B, for p given by at least two Chebyshev coefficients."""
    first, second, *others = coefficients.astype(B.dtype)
    previous, current = B, A @ B
    total = first * previous + second * current
    doubled = 2 * A
    for coefficient in others:
        following = doubled @ current
        following -= previous
        previous, current = current, following
        if coefficient:
            total += coefficient * current
    return total


def smoothest_eigenvectors(
    W: sparse.csr_matrix, count: int, *, seed: int | None = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The normalised Laplacian's `count` smallest eigenvalues and their eigenvectors.

    Chebyshev-filtered subspace iteration (Zhou, Saad, Tiago and Chelikowsky 2006). Unlike
    Lanczos it finds a repeated eigenvalue, which every graph with several components has.
    """
    n = W.shape[0]
    S, one = normalized_adjacency(W), identity(W)
    width = count + max(count // 4, 8)
    if n <= 4 * width:
        values, basis = linalg.eigh((one - S).toarray())
        return np.maximum(values[:count], 0), basis[:, :count]

    basis = np.random.default_rng(seed).standard_normal((n, width), dtype=np.float32)
    cutoff = 0.5
    for _ in range(15):
        # The filter stays within 1 above the cutoff. Its degree keeps its peak near 1,000,
        # beyond which float32 would lose the weaker directions.
        growth = np.arccosh((2 + cutoff) / (2 - cutoff))
        term = chebyshev.Chebyshev.basis(int(np.clip(7.5 / growth, 2, 150))).coef
        shifted = (S + one * np.float32(cutoff / 2)) * np.float32(2 / (2 - cutoff))
        basis = apply_polynomial(shifted, term, basis)
        basis = np.ascontiguousarray(linalg.qr(basis, mode="economic", check_finite=False)[0])
        image = basis - S @ basis
        values, rotation = linalg.eigh(basis.T @ image)
        basis, image = basis @ rotation, image @ rotation
        cutoff = float(np.clip(values[-1], 1e-4, 1.5))
        if np.linalg.norm((image - basis * values)[:, :count], axis=0).max() < 0.03 * cutoff:
            break
    return np.maximum(values[:count], 0), basis[:, :count]
