"""Each graph method against its closed form or brute force."""

from itertools import product

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.sparse.csgraph import laplacian
from scipy.stats import bernoulli, entropy, zscore

from sslcore import catalog
from sslcore.arrays import normalize_rows
from sslcore.base import one_hot
from sslcore.graphs import edge_list_graph
from sslcore.transductive.harmonic import normalize_class_mass, normalize_mass_and_spread
from tests.sslcore.methods.samples import (
    accuracy,
    moons,
    noisy_gaussians,
    path_graph,
    random_graph,
    reveal,
)


def infer(name, y, W, **settings):
    model = catalog.load(name)(**settings).fit(np.zeros((len(y), 1)), y, graph=W)
    return model.label_distributions_[np.asarray(y) < 0]


def harmonic(W, y):
    L = laplacian(W)[y < 0]
    return -np.linalg.solve(L[:, y < 0], L[:, y >= 0] @ one_hot(y[y >= 0]))


def labellings(y):
    guesses = np.array(list(product(range(y.max() + 1), repeat=np.sum(y < 0))))
    return np.hstack([np.tile(y[y >= 0], (len(guesses), 1)), guesses])


def cut_weight(W, labels):
    return (W * (labels[..., :, None] != labels[..., None, :])).sum(axis=(-1, -2)) / 2


@pytest.mark.parametrize(
    "name",
    [name for name, method in catalog.METHODS.items() if method.family in ("graph", "poisson")],
)
def test_one_label_a_moon_is_enough(name):
    assert accuracy(catalog.load(name)(n_neighbors=8), *moons()) > 0.97


def test_label_spreading_finds_its_fixed_point():
    _, y, W = random_graph()
    S = W / np.sqrt(np.outer(W.sum(axis=1), W.sum(axis=1)))
    expected = normalize_rows(np.linalg.solve(np.eye(len(W)) - 0.8 * S, one_hot(y)))[y < 0]
    np.testing.assert_allclose(infer("label_spreading", y, W, alpha=0.8), expected, atol=1e-3)


def test_the_harmonic_function_is_its_closed_form_scaled_to_the_class_masses():
    _, y, W = random_graph()
    raw = harmonic(W, y)
    scaled = normalize_rows(raw * [0.2, 0.3, 0.5] / raw.sum(axis=0))
    np.testing.assert_allclose(infer("harmonic", y, W, class_mass=False), raw, atol=1e-3)
    found = infer("harmonic", y, W, class_prior=[2, 3, 5], class_spread=False)
    np.testing.assert_allclose(found, scaled, atol=1e-3)


def test_by_default_each_class_gets_the_mean_and_variance_of_its_prior():
    _, y, W = random_graph()
    prior = np.array([3, 2, 2]) / 7
    expected = normalize_rows(bernoulli.mean(prior) + zscore(harmonic(W, y)) * bernoulli.std(prior))
    np.testing.assert_allclose(infer("harmonic", y, W), expected, atol=2e-3)


@pytest.mark.parametrize("name", ["harmonic", "wnll", "p_laplace"])
def test_a_given_prior_moves_the_boundary_to_its_shares(name):
    found = infer(name, [0, *[-1] * 100, 1], path_graph(np.ones(101)), class_prior=[0.8, 0.2])
    assert found[:, 0].mean() == pytest.approx(0.8, abs=0.005)
    assert np.sum(found.argmax(axis=1) == 0) == pytest.approx(80, abs=1)


@pytest.mark.parametrize("name", ["harmonic", "anchor_graph"])
def test_the_class_with_most_labels_does_not_take_every_row(name):
    X, _, truth = noisy_gaussians(distance=5)
    y = reveal(truth, [*range(8), 8, 10, 12, 14])
    assert accuracy(catalog.load(name)(), X, y, truth) > 0.85


@pytest.mark.parametrize("labels", [[0, 0], [0, 1]])
def test_a_class_whose_label_has_no_edge_takes_no_row(labels):
    y = [labels[0], *[-1] * 60, labels[1], max(labels) + 1]
    found = infer("harmonic", y, path_graph([*np.linspace(1, 2, 61), 0]))
    assert set(found.argmax(axis=1)) == set(labels)


def test_class_mass_normalisation_flips_the_less_sure_row():
    scores = normalize_class_mass(np.array([[0.6, 0.4], [0.9, 0.1]]), np.array([0.5, 0.5]))
    np.testing.assert_allclose(scores, [[1 / 3, 2 / 3], [0.75, 0.25]])


def test_wnll_counts_labelled_rows_edges_more():
    _, y, W = random_graph()
    weighted = W * np.where(y >= 0, len(y) / 7, 1)[:, None]
    expected = harmonic(weighted + weighted.T, y)
    np.testing.assert_allclose(infer("wnll", y, W, class_mass=False), expected, atol=1e-3)


def test_poisson_reweighting_multiplies_edges_by_the_labels_potential():
    _, y, W = random_graph()
    potential = np.linalg.pinv(laplacian(W)) @ (y >= 0)
    potential -= potential.min() - 1e-6
    expected = harmonic(W * np.outer(potential, potential), y)
    found = infer("poisson_reweighting", y, W, class_mass=False)
    np.testing.assert_allclose(found, expected, atol=5e-3)


@pytest.mark.parametrize("p", [3, 5])
def test_p_laplace_minimises_the_p_energy(p):
    _, y, W = random_graph(n=12, classes=2, labels=2)

    def energy(free):
        u = np.concatenate([[0, 1], free])
        return np.log(np.sum(W * np.abs(u[:, None] - u) ** p))

    expected = minimize(energy, np.full(10, 0.5)).x
    found = infer("p_laplace", y, W, p=p, max_iter=30, class_mass=False)[:, 1]
    np.testing.assert_allclose(found, expected, atol=0.015)
    assert np.abs(expected - harmonic(W, y)[:, 1]).max() > 0.03


def test_arrival_times_solve_the_eikonal_equation():
    X, y, W = random_graph()
    model = catalog.load("eikonal")().fit(X, y, graph=W)
    for label, times in enumerate(model.arrival_times_.T):
        np.testing.assert_allclose(
            (W * (times[:, None] - times)).max(axis=1), y != label, atol=1e-5
        )
    assert (model.transduction_ == model.arrival_times_.argmin(axis=1)).all()


def test_adsorption_finds_the_fixed_point_of_the_papers_iteration():
    _, y, W = random_graph()
    H = entropy(W, axis=1)
    c = np.log(2) / np.log(2 + np.exp(H))
    d = (1 - c) * np.sqrt(H) * (y >= 0)
    proceed, inject = (part[:, None] / np.maximum(c + d, 1)[:, None] for part in (c, d))
    walked, scores = proceed * W + (proceed * W).T, one_hot(y)
    for _ in range(500):
        scores = (inject * one_hot(y) + walked @ scores) / (inject + walked.sum(1)[:, None] + 0.1)
    found = infer("adsorption", y, W, smoothness=1, regularization=0.1)
    np.testing.assert_allclose(found, normalize_rows(scores)[y < 0], atol=1e-3)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(("classes", "slack"), [(2, 1.005), (3, 4 / 3)])
def test_mincut_is_the_lightest_cut_or_within_its_guarantee(classes, slack, seed):
    X, y, W = random_graph(n=12, classes=classes, labels=2 * classes, seed=seed)
    labels = catalog.load("mincut")().fit(X, y, graph=W).transduction_
    assert cut_weight(W, labels) <= slack * cut_weight(W, labellings(y)).min()


def test_randomised_cuts_are_unsure_between_two_equal_necks():
    W, y = path_graph([99, 99, 1, 99, 1, 99, 99]), [0, -1, -1, -1, -1, -1, -1, 1]
    found = infer("randomized_mincut", y, W, n_cuts=60)[:, 1]
    np.testing.assert_allclose(found, [0, 0, 0.5, 0.5, 1, 1], atol=0.15)


def test_randomised_cuts_that_only_isolate_a_label_do_not_vote():
    weights = np.full(59, 99.0)
    weights[[0, 29]] = 0.8, 1
    y = [0] + [-1] * 58 + [1]
    assert infer("mincut", y, path_graph(weights))[10, 1] == 1
    assert infer("randomized_mincut", y, path_graph(weights))[10, 0] == 1


def test_sampling_finds_the_potts_models_marginals():
    _, y, W = random_graph(n=8, labels=3)
    states = labellings(y)
    chances = np.exp(-2 * cut_weight(W, states))
    expected = normalize_rows(np.tensordot(chances, np.eye(3)[states], axes=1))[y < 0]
    found = infer("markov_random_field", y, W, beta=2, n_sweeps=4000)
    np.testing.assert_allclose(found, expected, atol=0.04)


def test_the_anchor_solution_is_that_of_the_full_graph_it_stands_for():
    X, _, truth = moons(80)
    y = reveal(truth, np.arange(9))
    model = catalog.load("anchor_graph")(n_anchors=10, smoothness=0.5).fit(X, y)
    Z = model._weigh(X).toarray().astype(float)
    A = Z[y >= 0].T @ Z[y >= 0] + 0.5 * Z.T @ laplacian(Z / Z.sum(axis=0) @ Z.T) @ Z
    scores = Z @ np.linalg.solve(A, Z.T @ one_hot(y))
    expected = normalize_rows(normalize_mass_and_spread(scores, np.bincount(y[y >= 0]) / 9))
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=5e-3)


def test_iterative_classification_learns_that_linked_rows_differ():
    rng, truth = np.random.default_rng(0), np.arange(300) % 2
    X, y = truth[:, None] + rng.normal(0, 0.8, (300, 1)), reveal(truth, np.arange(30))
    network = edge_list_graph(2 * rng.integers(150, size=(900, 2)) + [0, 1], 300)
    model = catalog.load("iterative_classification")()

    assert accuracy(model, X, y, truth, graph=network) > 0.95
    assert accuracy(model, X, y, truth, graph=0 * network) < 0.8
