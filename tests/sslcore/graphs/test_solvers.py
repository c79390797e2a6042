import numpy as np
import pytest
from numpy.polynomial import chebyshev
from scipy import sparse
from scipy.sparse import csgraph

from sslcore.graphs import conjugate_gradient, knn_graph, normalized_adjacency, solvers
from sslcore.graphs.spectral import apply_polynomial, smoothest_eigenvectors
from tests.sslcore.methods.samples import blobs, moons, random_graph


@pytest.mark.parametrize("reordered", [False, True])
@pytest.mark.parametrize("size", [1e-20, 1, 1e20])
def test_conjugate_gradients_match_a_direct_solve_at_any_scale(size, reordered, monkeypatch):
    monkeypatch.setattr(solvers, "CACHED_VALUES", 0 if reordered else 10**9)
    A = csgraph.laplacian(random_graph()[2]) + 0.1 * np.eye(24)
    B = np.random.default_rng(0).normal(size=(24, 4)) * [1, 1, 0.1, 0]
    U = conjugate_gradient(sparse.csr_matrix(A), size * B, tol=1e-6)
    assert U.dtype == np.float32
    np.testing.assert_allclose(U / size, np.linalg.solve(A, B), atol=1e-4)


def test_a_polynomial_of_a_matrix_acts_on_its_eigenvalues():
    S = normalized_adjacency(sparse.csr_matrix(random_graph()[2]))
    values, vectors = np.linalg.eigh(S.toarray())
    coefficients = np.array([0.5, -1, 0, 2, 0.3])
    expected = vectors * chebyshev.chebval(values, coefficients)
    np.testing.assert_allclose(apply_polynomial(S, coefficients, vectors), expected, atol=1e-9)


@pytest.mark.parametrize("X", [blobs(n=400, classes=5)[0], moons(600)[0]], ids=["parts", "long"])
def test_the_smoothest_eigenvectors_include_every_component(X):
    W = knn_graph(X)
    L = csgraph.laplacian(W.toarray().astype(float), normed=True)
    values, vectors = smoothest_eigenvectors(W, 8)
    np.testing.assert_allclose(values, np.linalg.eigvalsh(L)[:8], rtol=0.02, atol=1e-4)
    np.testing.assert_allclose(vectors.T @ L @ vectors, np.diag(values), atol=1e-5)
