"""Items that join a pool after its features were fitted."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from sslcore.graphs import knn_graph
from sslcore.graphs.knn import extend_graph
from sslcore.learner import Record, learn
from sslcore.pool import build_pool, features_suit


def table(count, centres, seed):
    rng = np.random.default_rng(seed)
    classes = rng.integers(len(centres), size=count)
    points = np.array(centres)[classes] + rng.normal(size=(count, 2))
    return [tuple(map(str, point)) for point in points], classes


@pytest.mark.parametrize("seed", range(3))
def test_a_grown_graph_keeps_its_edges_and_links_each_new_row_to_its_nearest(seed):
    X = np.random.default_rng(seed).normal(size=(130, 8)).astype(np.float32)
    graph = knn_graph(X[:100], 5)
    grown = extend_graph(graph, X, 5)

    assert (grown != grown.T).nnz == 0 and not grown.diagonal().any()
    assert (grown[:100, :100] != graph).nnz == 0
    nearest = np.linalg.norm(X[100:, None] - X, axis=2).argsort(axis=1)[:, 1:6]
    assert (np.take_along_axis(grown[100:].toarray(), nearest, 1) > 0).all()


def test_a_new_cluster_is_learned_over_the_graph_from_one_label():
    rows, classes = table(300, [(0, 0), (9, 0)], seed=0)
    later, _ = table(80, [(4, 9)], seed=1)
    pool = build_pool("table", rows)
    grown = pool.extended(later)
    labels = np.r_[classes[:6], np.full(374, -1)]
    labels[300] = 2

    model = learn(grown, labels, 3, record=Record(), method="poisson")
    assert (model.proba[300:].argmax(axis=1) == 2).mean() > 0.95
    assert (len(pool), len(grown), grown.space) == (300, 380, pool.space)
    np.testing.assert_array_equal(grown.views.dense[:300], pool.views.dense)
    np.testing.assert_allclose(grown.views.dense[300:], pool.transform(later).dense)


def test_features_are_fitted_again_once_the_pool_has_grown_enough():
    assert [features_suit(50, size) for size in (49, 54, 56)] == [False, True, False]
    assert [features_suit(2000, size) for size in (1999, 3000, 3001)] == [False, True, False]


@pytest.mark.parametrize("width", [2, 8])
def test_new_rows_with_many_copies_are_not_cut_off_from_the_graph(width):
    rows = np.random.default_rng(0).normal(size=(102, width)).astype(np.float32)
    X = np.vstack([rows[:100], rows[100:].repeat(20, axis=0)])
    graph = knn_graph(X[:100], 5)
    grown = extend_graph(graph, X, 5)

    assert (grown != grown.T).nnz == 0 and not grown.diagonal().any()
    assert connected_components(grown)[0] == connected_components(graph)[0]


def test_a_pool_whose_rows_all_look_alike_can_be_built_and_grown():
    rows = [(f"ORD-{n:x}",) for n in range(80)]
    grown = build_pool("table", rows[:60]).extended(rows[60:])
    assert np.isfinite(grown.views.smooth).all() and np.isfinite(grown.graph.data).all()
