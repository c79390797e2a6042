import numpy as np
import pytest
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsRegressor

from sslcore.related.coreg import CoReg, NeighborRegressor
from sslcore.related.graph_regression import GraphRegression
from sslcore.related.seeded_kmeans import ConstrainedKMeans, SeededKMeans
from tests.sslcore.methods.samples import blobs, path_graph


def test_graph_regression_interpolates_along_a_chain_and_keeps_minus_one():
    y, W = [-1, None, None, 2, None], path_graph([1, 1, 1, 0])
    model = GraphRegression().fit(np.zeros((5, 1)), y, graph=W)
    np.testing.assert_allclose(model.transduction_, [-1, 0, 1, 2, 0.5], atol=1e-4)


def test_graph_regression_follows_a_spiral_onto_new_rows():
    angle = np.linspace(3, 15, 801)
    X = angle[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    y = np.where(np.arange(801) % 200 == 0, 1e6 + angle, np.nan)
    assert GraphRegression().fit(X[::2], y[::2]).score(X[1::2], 1e6 + angle[1::2]) > 0.99


def test_coregs_gain_is_what_refitting_would_show():
    rng = np.random.default_rng(0)
    X, y, pool = rng.random((20, 3)), rng.random(20), rng.random((8, 3))
    before = KNeighborsRegressor(3, p=5).fit(X, y)
    for row, guess, gain in zip(pool, *NeighborRegressor(X, y, 3, 5).gains(pool), strict=True):
        near = before.kneighbors([row], return_distance=False)[0]
        after = KNeighborsRegressor(3, p=5).fit([*X, row], [*y, before.predict([row])[0]])
        errors = [np.sum((model.predict(X[near]) - y[near]) ** 2) for model in (before, after)]
        assert (guess, gain) == pytest.approx((y[near].mean(), errors[0] - errors[1]))


def test_coreg_improves_on_its_regressors_without_unlabelled_rows():
    def error(seed, rounds):
        X = np.random.default_rng(seed).uniform(-2, 2, (400, 2))
        truth = np.sin(X[:, 0]) + X[:, 1] ** 2
        y = np.where(np.arange(400) < 40, truth, np.nan)
        return np.mean((CoReg(max_iter=rounds).fit(X, y).predict(X) - truth)[40:] ** 2)

    assert sum(error(seed, 50) for seed in range(4)) < 0.97 * sum(
        error(seed, 0) for seed in range(4)
    )


@pytest.mark.parametrize("regressor", [CoReg, GraphRegression])
def test_a_regressor_needs_a_target(regressor):
    with pytest.raises(ValueError, match="not all NaN"):
        regressor().fit([[0], [1]], [np.nan, np.nan])


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_matrix])
def test_seeded_kmeans_is_kmeans_from_the_seeds_means(layout):
    X, y, _ = blobs(spread=0.5)
    starts = np.array([X[y == label].mean(axis=0) for label in range(3)])
    expected, model = KMeans(3, init=starts, tol=0).fit(X), SeededKMeans()

    assert (model.fit_predict(layout(X), y) == expected.labels_).all()
    assert (model.predict(layout(X + 0.1)) == expected.predict(X + 0.1)).all()


def test_only_constrained_kmeans_keeps_a_wrong_seed():
    X, y, truth = blobs()
    y[0] = 1
    assert (SeededKMeans().fit_predict(X, y) == truth).all()
    assert list(ConstrainedKMeans().fit_predict(X, y)) == [1, *truth[1:]]


def test_an_extra_cluster_finds_the_class_without_seeds():
    X, y, truth = blobs(spread=0.03)
    assert (SeededKMeans(n_clusters=3).fit_predict(X, np.where(y == 2, -1, y)) == truth).all()
