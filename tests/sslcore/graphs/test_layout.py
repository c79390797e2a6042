import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import KDTree

from sslcore.graphs import knn_graph
from sslcore.graphs.layout import layout


def test_clusters_come_apart_from_a_start_that_mixes_them():
    rng = np.random.default_rng(0)
    cluster = np.arange(300) % 3
    points = 10 * np.eye(8)[cluster] + rng.normal(size=(300, 8))
    placed = layout(knn_graph(points, 12), rng.normal(size=(300, 2)))
    nearest = KDTree(placed).query(placed, [2])[1][:, 0]
    assert np.mean(cluster[nearest] == cluster) > 0.97


@pytest.mark.parametrize("count", [1, 2, 5])
def test_nodes_without_edges_or_a_start_stay_in_the_unit_square(count):
    placed = layout(sparse.csr_matrix((count, count)), np.zeros((count, 2)))
    assert placed.shape == (count, 2)
    assert ((placed >= 0) & (placed <= 1)).all()
