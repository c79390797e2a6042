import numpy as np
from sklearn.decomposition import PCA

from sslcore import catalog
from sslcore.graphs import knn_graph, transition_matrix
from sslcore.inductive.transforms import KernelFeatures, PrincipalComponents, UnitScale
from tests.sslcore.methods.samples import (
    accuracy,
    accuracy_from_labels_alone,
    blobs,
    gap,
    noisy_gaussians,
)


def test_kernel_features_reproduce_the_gaussian_kernel_far_from_the_origin():
    X = blobs(spread=0.4)[0] + 1e6
    squared = ((X[:, None] - X) ** 2).sum(axis=2)
    F = KernelFeatures().fit_transform(X)
    expected = np.exp(-squared / np.quantile(squared[squared > 0], 0.1))
    np.testing.assert_allclose(F @ F.T, expected, atol=2e-3)


def test_principal_components_are_pca_up_to_sign_and_scale():
    X = blobs()[0] * [9, 5, 2, 1, 1, 1]
    ratios = PrincipalComponents(2).fit_transform(X) / PCA(2).fit_transform(X)
    np.testing.assert_allclose(np.abs(ratios), 1 / np.sqrt(X.var(axis=0).sum()), rtol=0.01)


def test_pca_keeps_few_components_when_the_rest_are_noise():
    data, model = noisy_gaussians(width=100, labels=16), catalog.load("pca")()
    assert accuracy_from_labels_alone(model, *data) < 0.85
    assert accuracy(model, *data) > 0.9
    assert model.n_components_ <= 4


def test_smoothing_converges_to_its_fixed_point():
    X, y, _ = blobs(spread=0.4)
    model = catalog.load("graph_smoothing")(alpha=0.5, n_steps=30).fit(X, y)
    P = transition_matrix(knn_graph(X)).toarray()
    expected = np.linalg.solve(2 * np.eye(len(X)) - P, model.features_.transform(X))
    np.testing.assert_allclose(model.smoothed_, expected, atol=1e-5)


def test_smoothing_helps_on_new_rows_too():
    X, y, _ = noisy_gaussians()
    new, _, truth = noisy_gaussians(seed=1)
    smooth, plain = (catalog.load("graph_smoothing")(alpha=a).fit(X, y) for a in (0.75, 0.0))
    assert smooth.score(new, truth) > plain.score(new, truth) + 0.04


def test_a_whole_cluster_follows_its_majority_against_a_stray_label():
    X, y, truth = blobs(labels=15)
    y[0] = 1
    model = catalog.load("cluster_then_label")().fit(X, y)
    assert (model.predict(X) == truth).all()


def test_clusters_overrule_the_nearest_label():
    data, model = gap(), catalog.load("cluster_then_label")(n_clusters=2, n_clusterings=15)
    assert accuracy_from_labels_alone(model, *data) < 0.85
    assert accuracy(model, *data) > 0.97


def test_with_one_label_a_class_pca_keeps_a_component_for_each():
    data, model = blobs(n=400, classes=40, labels=40, width=60, spread=0.1), catalog.load("pca")()
    assert accuracy(model, *data) > 0.97
    assert model.n_components_ == 40


def test_a_large_float32_column_is_centred_exactly():
    X = np.column_stack([blobs(n=3000)[0], np.full(3000, 1.7e9)]).astype(np.float32)
    assert not UnitScale().fit_transform(X)[:, -1].any()
