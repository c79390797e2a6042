import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from sslcore.graphs import nearest, neighbors


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    n=st.sampled_from([1, 2, 5, 40, 333]),
    width=st.sampled_from([1, 9, 250]),
    k=st.integers(1, 9),
    filled=st.sampled_from([0.03, 1]),
    layout=st.sampled_from([np.asarray, sparse.csr_array]),
    new=st.booleans(),
)
def test_it_finds_the_nearest_rows_even_among_duplicates(n, width, k, filled, layout, new):
    rng = np.random.default_rng(n)
    X = rng.integers(3, size=(n, width)) * (rng.random((n, width)) < filled)
    queries = X[:7] + np.eye(1, width) if new else X
    indices, distances = nearest(layout(X), k, queries=layout(queries) if new else None)
    truth = cdist(queries, X) + (0 if new else np.diag(np.full(n, np.inf)))

    assert indices.shape == (len(queries), min(k, n if new else n - 1))
    assert all(len(set(row)) == len(row) for row in indices)
    np.testing.assert_allclose(distances, np.sort(truth)[:, : indices.shape[1]], atol=1e-4)
    np.testing.assert_allclose(distances, np.take_along_axis(truth, indices, axis=1), atol=1e-4)


def test_an_offset_changes_no_neighbour():
    X = np.random.default_rng(0).integers(1000, size=(200, 10)).astype(np.float32)
    np.testing.assert_array_equal(nearest(X + 1e6, 3)[0], nearest(X, 3)[0])


@pytest.mark.parametrize("new", [False, True])
def test_the_approximate_search_finds_nearly_all_neighbours(new, monkeypatch):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(4000, 4)) @ rng.normal(size=(4, 20))).astype(np.float32)
    X[:300], X[-3:] = X[0], X[-3:] + 10  # One crowded cell, and one nearly empty.
    queries = X + np.float32(0.1) if new else None
    _, exact = nearest(X, 10, queries=queries)
    monkeypatch.setattr(neighbors, "EXACT_PAIRS", 0)
    indices, distances = nearest(X, 10, queries=queries)
    true_distances = np.linalg.norm(X[indices] - (queries if new else X)[:, None], axis=2)

    assert 0.95 < np.mean(distances <= exact[:, -1:] + 1e-3) < 1
    assert (np.diff(np.sort(indices)) > 0).all()
    np.testing.assert_allclose(distances, true_distances, atol=0.02)
    np.testing.assert_array_equal(nearest(X, 10, queries=queries)[0], indices)


def test_no_neighbours_is_refused():
    with pytest.raises(ValueError, match="at least 1"):
        nearest([[0], [1]], 0)


def test_cells_of_cells_and_batches_still_find_most_neighbours(monkeypatch):
    rng = np.random.default_rng(0)
    X = (rng.normal(size=(4000, 4)) @ rng.normal(size=(4, 20))).astype(np.float32)
    _, exact = nearest(X, 10)
    monkeypatch.setattr(neighbors, "EXACT_PAIRS", 0)
    for name, small in {"LARGEST_CELL": 30, "FEW_CENTRES": 50, "QUERIES_AT_ONCE": 1500}.items():
        monkeypatch.setattr(f"sslcore.graphs.inverted_file.{name}", small)
    indices, distances = nearest(X, 10)
    assert np.mean(distances <= exact[:, -1:] + 1e-3) > 0.9
    true_distances = np.linalg.norm(X[indices] - X[:, None], axis=2)
    np.testing.assert_allclose(distances, true_distances, atol=0.02)
