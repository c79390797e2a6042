"""What holds for every classifier in the catalog."""

import inspect
import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.estimator_checks import check_classifiers_train, check_estimator

from sslcore import catalog
from sslcore.graphs import knn_graph
from tests.sslcore.methods.samples import blobs

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ON_GRAPH = [name for name, method in catalog.METHODS.items() if method.uses_graph]
ALWAYS = ("mean_teacher", "gcn")  # The other deep methods share their trainer and inputs.


def make(name):
    brief = {"steps": 40, "batch_size": 16} if catalog.METHODS[name].deep else {}
    return catalog.load(name)(**brief)


@pytest.fixture(
    params=[
        pytest.param(name, marks=[pytest.mark.long] if method.deep and name not in ALWAYS else [])
        for name, method in catalog.METHODS.items()
    ]
)
def model(request):
    return make(request.param)


def assert_probabilities(values, shape):
    assert values.shape == shape
    assert (values >= 0).all()
    np.testing.assert_allclose(values.sum(axis=1), 1, atol=1e-5)


def test_it_labels_fitted_and_new_rows_of_three_classes(model):
    X, y, truth = blobs()
    names = np.array([30, 10, 20])
    new, _, new_truth = blobs(seed=1)
    X, new = np.tile(X, 2), np.tile(new, 2)  # So that half of the columns is a sufficient view.
    model.fit(X, np.where(y < 0, -1, names[y]))

    assert list(model.classes_) == [10, 20, 30]
    assert_probabilities(model.label_distributions_, (90, 3))
    assert_probabilities(model.predict_proba(new), (90, 3))
    assert np.mean(model.transduction_ == names[truth]) > 0.9
    assert model.score(new, names[new_truth]) > 0.9
    np.testing.assert_allclose(
        model.predict_proba(new[7:8]), model.predict_proba(new)[7:8], atol=1e-4
    )
    assert (pickle.loads(pickle.dumps(model)).predict(new) == model.predict(new)).all()


def test_a_labelled_row_keeps_even_an_unlikely_label(model):
    X, y, _ = blobs(n=45)
    y[0] = 1
    assert (model.fit(X, y).transduction_[y >= 0] == y[y >= 0]).all()


def test_four_points_follow_their_neighbours_at_any_scale(model):
    X, y = np.array([[0], [10], [100], [110]]), ["cat", None, "dog", None]
    small, large = clone(model).fit(X, y), clone(model).fit(1000 * X, y)

    assert list(small.classes_) == ["cat", "dog"]
    assert list(small.transduction_) == ["cat", "cat", "dog", "dog"]
    np.testing.assert_allclose(large.label_distributions_, small.label_distributions_, atol=0.01)


@pytest.mark.parametrize("width", [6, 300], ids=["narrow", "words"])
def test_a_sparse_matrix_gives_the_answer_of_its_dense_copy(model, width):
    X, y, _ = blobs(n=36, width=width)
    X[X < 0.17] = 0
    before = X.copy()
    dense, compact = clone(model).fit(X, y), clone(model).fit(sparse.csr_array(X), y)

    np.testing.assert_array_equal(compact.label_distributions_, dense.label_distributions_)
    np.testing.assert_array_equal(
        compact.predict_proba(X), dense.predict_proba(sparse.coo_matrix(X))
    )
    np.testing.assert_array_equal(X, before)


@pytest.mark.parametrize(
    ("X", "y"),
    [
        ([[0], [1], [10], [11], [100], [101]], [0, -1, 1, -1, -1, -1]),
        ([[0, 1], [1, 0]], [0, 1]),
        (np.ones((20, 8)), [0, 1, 2] + [-1] * 17),
        (np.zeros((5, 300)), [0, 1, -1, -1, -1]),
    ],
    ids=["far group", "all labelled", "identical rows", "no words"],
)
def test_awkward_rows_still_get_probabilities(model, X, y):
    shape = len(y), max(y) + 1
    assert_probabilities(model.fit(X, y).label_distributions_, shape)
    assert_probabilities(model.predict_proba(X), shape)


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[0], [1]], [-1, -1], "No row has a label"),
        ([[0], [1]], ["cat", None], "one class only"),
        ([[0], [1], [2]], [0, 1], "3 rows but y has 2"),
        ([[0], [np.nan]], [0, 1], "NaN"),
    ],
)
def test_bad_input_is_refused_with_its_cause(model, X, y, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict([[0]])


@pytest.mark.parametrize("name", catalog.METHODS)
def test_the_catalog_knows_who_takes_a_graph(name):
    takes_graph = "graph" in inspect.signature(catalog.load(name).fit).parameters
    assert takes_graph == catalog.METHODS[name].uses_graph


@pytest.mark.parametrize("name", ON_GRAPH)
def test_a_cached_graph_is_used_unchanged_and_x_is_not_copied(name, monkeypatch):
    X, y, _ = blobs(n=45)
    X, model = X.astype(np.float32), make(name)
    expected = model.fit(X, y).label_distributions_
    W = knn_graph(X, model.n_neighbors)
    before = W.toarray()
    monkeypatch.delattr("sslcore.graphs.knn.nearest")

    np.testing.assert_array_equal(model.fit(X, y, graph=W).label_distributions_, expected)
    np.testing.assert_array_equal(W.toarray(), before)
    assert model.X_ is X


@pytest.mark.parametrize("name", ON_GRAPH)
def test_unconnected_clusters_each_take_their_one_label(name):
    X, y, truth = blobs(n=60, classes=2, labels=2, spread=0.03)
    model = make(name).fit(X, y, graph=knn_graph(X, 8))
    assert (model.transduction_ == truth).all()


@pytest.mark.parametrize(
    "name", [name for name in ON_GRAPH if catalog.METHODS[name].family in ("graph", "poisson")]
)
def test_a_group_that_no_label_reaches_is_uncertain(name):
    X, y = [[0], [1], [10], [11], [100], [101]], [0, -1, 1, -1, -1, -1]
    model = catalog.load(name)(n_neighbors=2).fit(X, y)
    np.testing.assert_allclose(model.label_distributions_[4:], 0.5, atol=1e-4)


@pytest.mark.long
def test_memory_stays_far_below_rows_squared(model):
    X, y, _ = blobs(n=40_000, labels=60, spread=0.2)
    tracemalloc.start()
    model.fit(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < len(X) ** 2 / 2  # An eighth of one float32 rows x rows matrix.


@pytest.mark.long
def test_it_passes_scikit_learns_checks(model):
    excused = {
        "check_classifiers_classes": "-1 is no class",
        "check_methods_subset_invariance": "float32 cannot meet its tolerance of 1e-7",
        "check_methods_sample_order_invariance": "float32 cannot meet its tolerance of 1e-9",
        "check_non_transformer_estimators_n_iter": "max_iter is a budget, and steps are not kept",
    }
    if "steps" in model.get_params():  # Of the many fits, only these need a trained network.
        check_classifiers_train("deep", model.set_params(steps=80))
        excused["check_classifiers_train"] = "two steps learn nothing"
        model.set_params(steps=2)
    check_estimator(model, on_skip=None, expected_failed_checks=excused)
