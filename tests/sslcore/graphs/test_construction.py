from functools import partial
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import LinearConstraint, milp
from scipy.spatial.distance import cdist, pdist
from sklearn.linear_model import Lasso
from sklearn.preprocessing import normalize

from sslcore import catalog, graphs
from sslcore.graphs.operators import check_graph
from tests.sslcore.methods.samples import accuracy, blobs

BUILDERS = {
    "knn": graphs.knn_graph,
    "mutual": partial(graphs.knn_graph, mutual=True),
    "distinct": lambda X: graphs.distinct_graph(X, graphs.knn_graph),
    "epsilon": graphs.epsilon_graph,
    "b_matching": graphs.b_matching_graph,
    "linear_neighborhood": graphs.linear_neighborhood_graph,
    "sparse_coding": graphs.sparse_coding_graph,
}
each_builder = pytest.mark.parametrize("build", BUILDERS.values(), ids=BUILDERS)


@each_builder
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "X", [blobs()[0], np.ones((20, 8)), np.eye(2)], ids=["blobs", "same", "two"]
)
def test_a_graph_is_symmetric_float32_without_loops_at_any_scale(build, X):
    W = build(X)
    assert (W.format, W.dtype) == ("csr", np.float32)
    assert (W != W.T).nnz == 0
    assert (W.data > 0).all()
    assert not W.diagonal().any()
    assert abs(build(sparse.csr_matrix(1024 * X)) - W).max() < 1e-3


@each_builder
def test_any_graph_works_with_any_inference_method(build):
    X, y, truth = blobs(n=60)
    W = build(X)
    for name, method in catalog.METHODS.items():
        if method.uses_graph and not method.deep:
            assert accuracy(catalog.load(name)(), X, y, truth, graph=W) > 0.85, name


def test_knn_weights_are_self_tuned_gaussians():
    X, near, far = [[0], [1], [3], [7]], lambda ratio: np.exp(-2 * ratio**2), np.exp(-2)
    directed = np.array(
        [
            [0, near(1 / 3), far, 0],
            [near(1 / 2), 0, far, 0],
            [far, near(2 / 3), 0, 0],
            [0, far, near(4 / 6), 0],
        ]
    )
    mutual = graphs.knn_graph(X, 2, mutual=True)
    np.testing.assert_allclose(graphs.knn_graph(X, 2).toarray(), (directed + directed.T) / 2, 1e-5)
    np.testing.assert_allclose(mutual.toarray(), np.minimum(directed, directed.T), 1e-5)
    np.testing.assert_allclose(
        graphs.knn_weights(X, [[6]], 2).toarray(), [[0, 0, far, near(1 / 3)]], 1e-5
    )


def test_a_lone_outlier_stays_linked_but_a_far_group_does_not():
    assert graphs.knn_graph([[0], [1], [2], [100]], 2)[3].nnz == 2
    assert graphs.knn_graph([[0], [1], [2], [100], [101]], 2)[3:, :3].nnz == 0


@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
def test_labels_on_copies_cross_the_graph_of_distinct_rows(layout):
    X, y, truth = (part.repeat(15, axis=0) for part in blobs(n=45, labels=3))
    y[np.arange(len(y)) % 15 != 7] = -1
    W, model = graphs.knn_graph(layout(X)), catalog.load("poisson")()

    np.testing.assert_allclose(W[::15, ::15].toarray(), graphs.knn_graph(X[::15]).toarray())
    assert accuracy(model, X, y, truth, graph=W) == 1


def test_the_epsilon_graph_links_exactly_the_rows_within_the_radius():
    X = blobs()[0]
    within = (cdist(X, X) <= 0.3) & ~np.eye(len(X), dtype=bool)
    np.testing.assert_array_equal(graphs.epsilon_graph(X, 0.3).toarray() > 0, within)
    assert graphs.epsilon_graph(X, 1e9, max_neighbors=3).nnz <= 6 * len(X)


@pytest.mark.parametrize("seed", range(4))
def test_b_matching_is_nearly_the_shortest_regular_graph(seed):
    X = np.random.default_rng(seed).normal(size=(30, 10))
    ends = np.eye(30)[list(combinations(range(30), 2))].sum(axis=1).T
    best = milp(pdist(X), constraints=LinearConstraint(ends, 4, 4), bounds=(0, 1), integrality=1)
    W = graphs.b_matching_graph(X, 4).toarray()

    assert W.sum(axis=1).max() == 4 < (graphs.knn_graph(X, 4) > 0).sum(axis=1).max()
    assert W.sum() >= 4 * 30 - 4
    assert cdist(X, X)[W > 0].mean() < 1.01 * best.fun / 60


def test_linear_neighbourhood_weights_rebuild_the_row():
    # The ring's gaps are 1 and 3 in turn, so a row is 3/4 of one neighbour and 1/4 of the other.
    angle = np.cumsum([1, 3] * 50) * 2 * np.pi / 200
    W = graphs.linear_neighborhood_graph(np.column_stack([np.cos(angle), np.sin(angle)]), 2)
    np.testing.assert_allclose([W[1, 2], W[1, 0]], [0.75, 0.25], atol=0.01)


@pytest.mark.parametrize("width", [12, 400], ids=["dense", "sparse"])
def test_sparse_coding_is_the_non_negative_lasso(width):
    X = np.pad(normalize(np.random.default_rng(0).normal(size=(15, 12))), [(0, 0), (0, width - 12)])
    lasso = Lasso(0.05 / width, fit_intercept=False, positive=True, tol=1e-8)
    codes = np.array(
        [np.insert(lasso.fit(np.delete(X, i, 0).T, X[i]).coef_, i, 0) for i in range(15)]
    )
    W = graphs.sparse_coding_graph(sparse.csr_matrix(X) if width > 12 else X)
    np.testing.assert_allclose(W.toarray(), (codes + codes.T) / 2, atol=2e-3)


def test_an_edge_list_drops_loops_and_keeps_a_repeated_edge_once():
    W = graphs.edge_list_graph([(0, 1), (2, 2), (1, 0), (2, 1)], 4, weights=[5, 9, 3, 1])
    assert W.toarray().tolist() == [[0, 3, 0, 0], [3, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]


@pytest.mark.parametrize("edges", [[(0, 3)], [(-1, 0)], [(0.5, 1)], [0, 1]])
def test_bad_edges_are_refused(edges):
    with pytest.raises(ValueError, match="Edges must"):
        graphs.edge_list_graph(edges, 3)


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (np.ones((3, 3)), "X has 2 rows"),
        ([[0, 1], [0, 0]], "symmetric"),
        ([[0, -1], [-1, 0]], "not negative"),
        ([[0, np.nan], [np.nan, 0]], "finite"),
    ],
)
def test_a_matrix_that_is_no_graph_is_refused(graph, cause):
    with pytest.raises(ValueError, match=cause):
        check_graph(graph, 2)
