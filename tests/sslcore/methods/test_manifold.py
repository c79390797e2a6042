import numpy as np
import pytest
from scipy.sparse.csgraph import laplacian
from sklearn.metrics.pairwise import rbf_kernel

from sslcore import catalog
from sslcore.base import one_hot
from sslcore.graphs import knn_graph
from tests.sslcore.methods.samples import accuracy, blobs, moons


@pytest.mark.parametrize("name", ["laprls", "lapsvm"])
def test_the_graph_penalty_bends_the_boundary_around_the_moons(name):
    X, y, truth = moons()
    new = X + np.random.default_rng(0).normal(0, 0.03, X.shape)
    assert accuracy(catalog.load(name)(smoothness=0), X, y, truth) < 0.9
    assert catalog.load(name)().fit(X, y).score(new, truth) > 0.98


def fitted(name, power):
    """The scores f, the labels, and the slope of |f|^2 + 5 f' L^power f with respect to f."""
    X, y, _ = blobs(n=40, spread=0.5)
    model = catalog.load(name)(smoothness=5, power=power).fit(X, y)
    W = knn_graph(X).toarray()
    L = np.linalg.matrix_power(laplacian(W) / W.sum(axis=1).mean(), power)
    K = rbf_kernel(model.kernel_.scale_.transform(X), gamma=model.kernel_.gamma_)
    f = model.kernel_.apply(X, model.weights_)
    return f + model.intercept_, y, np.linalg.solve(K, f) + 5 * L @ f * len(X) / np.trace(L @ K)


def assert_proportional(a, b):
    assert np.vdot(a, b) / np.linalg.norm(a) / np.linalg.norm(b) > 0.999


@pytest.mark.parametrize("power", [1, 2, 3])
def test_laprls_balances_its_penalty_against_the_residuals(power):
    scores, y, slope = fitted("laprls", power)
    assert_proportional(slope, (one_hot(y) - scores) * (y >= 0)[:, None])


def test_lapsvm_balances_its_penalty_against_the_hinge():
    scores, y, slope = fitted("lapsvm", 1)
    signs = 2 * one_hot(y) - 1
    pull = signs * np.maximum(1 - signs * scores, 0) * (y >= 0)[:, None]
    assert_proportional(slope, pull - pull.mean(axis=0))  # The features are centred.


def test_eigenmaps_with_two_eigenvectors_cut_along_the_fiedler_vector():
    X = np.random.default_rng(0).random((200, 2)) * [3, 1]
    y = np.full(200, -1)
    y[[X[:, 0].argmin(), X[:, 0].argmax()]] = 0, 1
    W = knn_graph(X).toarray()
    fiedler = np.linalg.eigh(laplacian(W, normed=True))[1][:, 1] / np.sqrt(W.sum(axis=1))
    side = np.abs(fiedler - fiedler[y == 1]) < np.abs(fiedler - fiedler[y == 0])
    assert (catalog.load("eigenmaps")().fit(X, y).transduction_ == side).all()
