import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeClassifier

from sslcore import catalog
from sslcore.base import one_hot
from sslcore.inductive.linear import Logistic, ridge_probabilities
from sslcore.inductive.wrapper.semiboost import class_pulls
from sslcore.inductive.wrapper.ssmboost import margins
from sslcore.inductive.wrapper.tri_training import lesson_size
from tests.sslcore.methods.samples import (
    accuracy,
    accuracy_from_labels_alone,
    blobs,
    gap,
    moons,
    noisy_gaussians,
    random_graph,
    reveal,
)


@pytest.fixture
def spy():
    """A learner whose copies all record what they are trained on."""

    class Spy(GaussianNB):
        lessons = []

        def fit(self, X, y):
            self.lessons.append((X, y))
            return super().fit(X, y)

    return Spy()


@pytest.mark.parametrize(
    "name",
    [
        "self_training",
        "co_training",
        "tri_training",
        "co_regularization",
        "semiboost",
    ],
)
def test_unlabelled_rows_improve_on_the_same_learner_without_them(name):
    model, sets = catalog.load(name)(), [noisy_gaussians(n=300, seed=seed) for seed in range(3)]
    gains = [accuracy(model, *s) - accuracy_from_labels_alone(model, *s) for s in sets]
    assert np.mean(gains) > 0.02


def test_assemble_finds_the_moons_shape_in_the_unlabelled_rows():
    X, _, truth = moons()
    model, sets = (
        catalog.load("assemble")(),
        [(X, reveal(truth, np.arange(i, i + 12)), truth) for i in (0, 12, 24)],
    )
    gains = [accuracy(model, *s) - accuracy_from_labels_alone(model, *s) for s in sets]
    assert np.mean(gains) > 0.02


def test_assemble_gains_from_unlabelled_rows_among_many_classes():
    rng, truth = np.random.default_rng(0), np.arange(1200) % 60
    X = rng.normal(size=(60, 40))[truth] + rng.normal(size=(1200, 40))
    model, data = catalog.load("assemble")(), (X, reveal(truth, np.arange(120)), truth)
    assert accuracy(model, *data) > accuracy_from_labels_alone(model, *data)


def test_the_default_learner_is_logistic_regression():
    X, _, truth = blobs(spread=0.4)
    with_intercept = np.column_stack([X, np.full(len(X), 6**-0.25)])
    reference = LogisticRegression(C=3, fit_intercept=False).fit(with_intercept, truth)
    found = Logistic(C=3).fit(X, truth).predict_proba(X)
    np.testing.assert_allclose(found, reference.predict_proba(with_intercept), atol=0.02)


@pytest.mark.parametrize(
    "name", ["self_training", "co_training", "tri_training", "assemble", "semiboost"]
)
def test_your_own_learner_is_seeded_and_left_unfitted(name):
    X, y, _ = blobs(spread=0.4)
    learner = make_pipeline(ExtraTreeClassifier())
    first, second = (catalog.load(name)(learner, max_iter=3).fit(X, y) for _ in range(2))
    np.testing.assert_array_equal(first.predict_proba(X), second.predict_proba(X))
    assert not hasattr(learner[0], "tree_")


def test_self_training_adds_exactly_the_rows_above_its_threshold(spy):
    X, y, _ = noisy_gaussians(width=2, distance=2)
    catalog.load("self_training")(spy, threshold=0.9, max_iter=1).fit(X, y)
    probabilities = GaussianNB().fit(X[y >= 0], y[y >= 0]).predict_proba(X)
    taken = (y >= 0) | (probabilities.max(axis=1) >= 0.9)

    np.testing.assert_array_equal(spy.lessons[1][0], X[taken])
    assert (spy.lessons[1][1] == np.where(y >= 0, y, probabilities.argmax(axis=1))[taken]).all()


def test_co_training_passes_labels_from_view_to_view():
    # Each view shows one of a class's six words. The labels know one word a class and view.
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    words = 6 * truth[:, None] + rng.integers(6, size=(400, 2))
    words[:2] = [[0, 0], [6, 6]]
    X, y = np.eye(12)[words].reshape(400, 24), reveal(truth, [0, 1])
    model = catalog.load("co_training")

    assert accuracy(model(views=[slice(12), slice(12, 24)]), X, y, truth) == 1
    assert accuracy(model(views=[slice(12), slice(12)]), X, y, truth) < 0.9


def test_co_training_refills_its_small_pool(spy):
    X, y, _ = noisy_gaussians()
    views = [range(10), range(10, 40)]
    catalog.load("co_training")(spy, views=views, pool_size=10, share=0.2).fit(X, y)
    sizes, widths = np.transpose([rows.shape for rows, _ in spy.lessons])

    assert list(widths) == [10, 30] * 11
    assert np.diff(sizes).max() <= 4
    assert sizes[-1] - sizes[0] > 10


@pytest.mark.parametrize("views", [[[0]], [[0], []], [[0], [6]]])
def test_bad_views_are_refused(views):
    with pytest.raises(ValueError, match="views must"):
        catalog.load("co_training")(views=views).fit(*blobs()[:2])


def test_tri_training_teaches_only_what_the_other_two_agree_on(spy):
    X, y, _ = noisy_gaussians(width=2, labels=30)
    catalog.load("tri_training")(spy, max_iter=1).fit(X, y)
    rows, labels = (part[30:] for part in spy.lessons[3])

    assert len(rows) > 0
    for teacher in spy.lessons[1:3]:
        assert (GaussianNB().fit(*teacher).predict(rows) == labels).all()


@pytest.mark.parametrize(
    ("offered", "error", "last_size", "size"),
    [
        (150, 0.1, 100, 150),
        (900, 0.1, 100, 199),
        (90, 0.1, 100, 0),
        (900, 0.2, 100, 0),
        (9, 0, 0, 9),
    ],
)
def test_tri_training_takes_more_rows_only_with_fewer_wrong(offered, error, last_size, size):
    assert lesson_size(offered, error, last_size, last_error=0.2) == size


def test_co_forest_regrows_trees_only_with_rows_the_others_are_sure_of():
    X, y, _ = noisy_gaussians(width=4, labels=30)
    eager, strict = (catalog.load("co_forest")(threshold=t).fit(X, y) for t in (0.75, 1))
    roots = [member.tree_ for member in eager.estimators_]

    assert all(member.tree_.n_node_samples[0] == 30 for member in strict.estimators_)
    assert all(root.n_node_samples[0] > 30 for root in roots)
    assert all(root.weighted_n_node_samples[0] > 0.75 * root.n_node_samples[0] for root in roots)


def test_co_regularisation_solves_the_papers_coupled_system():
    X, y, _ = blobs(n=30, spread=0.4)
    views = [slice(3), slice(3, 6)]
    model = catalog.load("co_regularization")(views=views, agreement=2).fit(X, y)
    K1, K2 = (
        rbf_kernel(kernel.scale_.transform(X[:, view]), gamma=kernel.gamma_)
        for kernel, view in zip(model.kernels_, views, strict=True)
    )
    tie = np.diag(y < 0) * 2 * 12 / 18
    own = np.diag(y >= 0) + tie
    A = np.block([[own @ K1, -tie @ K2], [-tie @ K1, own @ K2]]) + 0.1 * np.eye(60)
    duals = np.linalg.solve(A, np.tile((one_hot(y) - 1 / 3) * (y >= 0)[:, None], (2, 1)))
    expected = ridge_probabilities(np.hstack([K1, K2]) @ duals / 2 + 1 / 3)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=5e-3)


def test_assemble_starts_from_nearest_neighbour_labels_and_weighs_by_error(spy):
    X, y, _ = noisy_gaussians(width=2, distance=2, labels=40)
    model = catalog.load("assemble")(spy, labelled_weight=0.5, max_iter=1).fit(X, y)
    neighbour = KNeighborsClassifier(1).fit(X[y >= 0], y[y >= 0])
    [(rows, labels)], [(step, learner)] = spy.lessons, model.vote_.members
    wrong = learner.predict(X) != neighbour.predict(X)
    error = (wrong[y >= 0].mean() + wrong[y < 0].mean()) / 2

    assert (labels == neighbour.predict(rows)).all()
    assert step == pytest.approx(0.05 * np.log((1 - error) / error))


def test_semiboosts_pulls_are_the_papers_p_and_q():
    _, y, S = random_graph(classes=2)
    H = np.random.default_rng(0).normal(size=len(y))
    half_c, apart = 7 / 17 / 2, np.exp(H - H[:, None])
    p = S @ (y == 1) * np.exp(-2 * H) + half_c * (S * apart) @ (y < 0)
    q = S @ (y == 0) * np.exp(2 * H) + half_c * (S / apart) @ (y < 0)
    pulls = class_pulls(S, y, np.column_stack([-H, H]))
    np.testing.assert_allclose(pulls[y < 0], np.column_stack([q, p])[y < 0], rtol=1e-5)


def test_ssmboosts_margins_are_the_papers_for_two_classes():
    g = np.array([0.6, 0.6, -0.6])
    found = margins(np.column_stack([1 - g, 1 + g]) / 2, np.array([1, 0, -1]))
    np.testing.assert_allclose(found, [0.6, -0.6, 0.36])


def test_ssmboosts_mixtures_grow_into_the_unlabelled_clusters():
    model = catalog.load("ssmboost")()
    assert accuracy_from_labels_alone(model, *gap()) < 0.85
    assert accuracy(model, *gap()) > 0.9


def test_each_learner_of_ssmboost_lowers_the_cost():
    X, y, _ = noisy_gaussians(width=5, distance=2, labels=40)
    costs = catalog.load("ssmboost")().fit(X, y).costs_
    assert len(costs) > 2
    assert (np.diff(costs) < 0).all()
