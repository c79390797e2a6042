import numpy as np
import pytest
from scipy.sparse.csgraph import laplacian
from sklearn.datasets import make_moons

from sslcore.base import one_hot
from sslcore.graphs import knn_graph
from sslcore.graphs.descent import OPTIMIZERS
from sslcore.transductive.poisson import SOLVERS, PoissonLearning
from sslcore.transductive.poisson_mbo import PoissonMBO
from tests.sslcore.methods.samples import accuracy, blobs, moons, path_graph, random_graph, reveal


def sources(y):
    return (one_hot(y) - one_hot(y[y >= 0]).mean(axis=0)) * (y >= 0)[:, None]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("penalty", ["degree", "l2"])
def test_every_solver_finds_the_closed_form(solver, penalty):
    X, y, W = random_graph()
    ridge = np.diag(W.sum(axis=1)) if penalty == "degree" else np.eye(len(W))
    model = PoissonLearning(solver=solver, penalty=penalty, regularization=0.1).fit(X, y, graph=W)
    expected = np.linalg.solve(laplacian(W) + 0.1 * ridge, sources(y))
    np.testing.assert_allclose(model.scores_, expected, atol=2e-3)


def test_without_a_penalty_it_solves_the_poisson_equation():
    X, y, W = random_graph()
    scores = PoissonLearning(regularization=0).fit(X, y, graph=W).scores_
    np.testing.assert_allclose(laplacian(W) @ scores, sources(y), atol=5e-3)
    np.testing.assert_allclose(W.sum(axis=1) @ scores, 0, atol=1e-3)


@pytest.mark.parametrize("solver", OPTIMIZERS)
def test_the_l1_penalty_meets_its_optimality_conditions(solver):
    X, y, W = random_graph()
    U = PoissonLearning(penalty="l1", regularization=0.5, solver=solver).fit(X, y, graph=W).scores_
    pull, strength, zero = sources(y) - laplacian(W) @ U, 0.5 * np.mean(y >= 0), np.abs(U) < 1e-3

    assert 0.2 < zero.mean() < 0.9
    np.testing.assert_allclose(pull[~zero], strength * np.sign(U[~zero]), atol=0.01)
    assert np.abs(pull[zero]).max() < strength + 0.01


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("regularization", [0, 0.01])
def test_scores_stay_bounded_on_unconnected_clusters(solver, regularization):
    X, y, truth = blobs(n=60, classes=2, labels=2, spread=0.03)
    model = PoissonLearning(solver=solver, regularization=regularization)
    assert accuracy(model, X, y, truth) == 1
    assert np.abs(model.scores_).max() < 2


def test_a_prior_scales_each_class_by_prior_over_labelled_share():
    X, y, W = random_graph()
    plain = PoissonLearning().fit(X, y, graph=W).scores_
    scaled = PoissonLearning(class_prior=[0.1, 0.2, 0.7]).fit(X, y, graph=W).scores_
    np.testing.assert_allclose(scaled, plain * [0.1, 0.2, 0.7] / np.divide([3, 2, 2], 7), rtol=1e-5)


@pytest.mark.parametrize("search", ["grid", "random"])
def test_a_search_picks_a_strong_penalty_where_classes_are_small_patches(search):
    truth = np.arange(400) // 20 % 2
    y = reveal(truth, np.random.default_rng(0).permutation(400)[:120])
    model = PoissonLearning(regularization=search)
    model.fit(np.zeros((400, 1)), y, graph=path_graph(np.ones(399)))
    assert model.regularization_ > 0.02


def test_labels_reach_the_far_end_of_a_long_chain():
    y = np.array([0, 1] + [-1] * 148)
    model = PoissonLearning().fit(np.zeros((150, 1)), y, graph=path_graph(np.ones(149)))
    assert (model.transduction_[1:] == 1).all()


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"solver": "newton"}, "solver must be"),
        ({"penalty": "l1"}, "l1 penalty needs"),
        ({"regularization": -1}, "from 0 up"),
        ({"class_prior": [1, 1, 1]}, "each of 2 classes"),
    ],
)
def test_bad_settings_are_refused(settings, cause):
    X, y, _ = moons(20)
    with pytest.raises(ValueError, match=cause):
        PoissonLearning(**settings).fit(X, y)


def test_mbo_gives_each_class_its_share():
    X = np.random.default_rng(0).random((400, 2))
    y = reveal((X[:, 0] > 0.5).astype(int), [X[:, 0].argmin(), X[:, 0].argmax()])
    assert PoissonMBO(class_prior=[0.8, 0.2]).fit(X, y).transduction_.mean() == pytest.approx(
        0.2, abs=0.01
    )


def test_mbo_shortens_the_boundary_that_poisson_learning_found():
    X, truth = make_moons(500, noise=0.15, random_state=0)
    y, W = reveal(truth, np.arange(4)), knn_graph(X)

    def cut(model):
        side = model.fit(X, y, graph=W).transduction_
        return side @ W @ (1 - side)

    assert cut(PoissonMBO()) < 0.7 * cut(PoissonLearning())
