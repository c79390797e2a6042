import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import entropy, norm
from sklearn.svm import LinearSVC

from sslcore import catalog
from sslcore.inductive.intrinsic.margin.s4vm import RISK, best_reply, safest_trust
from tests.sslcore.methods.samples import accuracy, blobs, gap, noisy_gaussians

LOSSES = ["s3vm", "null_category_gp", "entropy_regularization"]


@pytest.mark.parametrize("name", LOSSES)
def test_the_boundary_moves_into_the_gap(name):
    model = catalog.load(name)
    assert accuracy(model(unlabelled_weight=0), *gap()) < 0.85
    assert accuracy(model(), *gap()) > 0.95


@pytest.mark.parametrize("name", LOSSES)
def test_the_gradient_is_that_of_the_loss(name):
    X, y, _ = blobs(n=18, labels=7)
    loss = catalog.load(name)().fit(X, y)._loss(y, 1)
    scores = np.random.default_rng(0).normal(size=(18, 3))
    numerical = approx_fprime(
        scores.ravel(), lambda flat: loss(flat.reshape(18, 3).copy())[0], 1e-6
    )
    np.testing.assert_allclose(loss(scores)[1].ravel(), numerical, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(
    ("name", "cost"),
    [
        ("s3vm", lambda f: 2 * np.exp(-3 * f**2)),
        ("null_category_gp", lambda f: -2 * np.log(norm.cdf(-0.5, f, 0.4) + norm.sf(0.5, f, 0.4))),
        ("entropy_regularization", lambda f: entropy([np.exp(f), np.exp(-f)])),
    ],
)
@pytest.mark.parametrize("f", [0.0, 0.4, 2.0])
def test_an_unlabelled_row_costs_what_the_paper_says(name, cost, f):
    model = catalog.load(name)().fit([[0], [1]], [0, 1])
    value, _ = model._unlabelled_loss(np.array([[f, -f], [-f, f]]))
    assert value / 2 == pytest.approx(cost(f), abs=1e-6)


def test_without_unlabelled_weight_s3vm_is_an_svm():
    X, y, _ = noisy_gaussians(n=80, width=5, labels=20)
    model = catalog.load("s3vm")(C=1, unlabelled_weight=0).fit(X, y)
    F = model.features_.transform(X)
    svm = LinearSVC(C=1, fit_intercept=False).fit(F[y >= 0], y[y >= 0])
    np.testing.assert_allclose(F @ model.weights_[:, 1], svm.decision_function(F), atol=0.02)


def test_the_gaussian_process_is_less_sure_far_from_every_row():
    X, y, _ = gap()
    sureness = (
        catalog.load("null_category_gp")().fit(X, y).predict_proba([X[0], [-9, 0]]).max(axis=1)
    )
    assert sureness[0] > 0.95
    assert sureness[1] < 0.8


def test_s4vm_improves_on_the_svm_and_never_falls_behind():
    sets, svm = [gap(seed=seed) for seed in range(3)], catalog.load("s3vm")(unlabelled_weight=0)
    gains = [accuracy(catalog.load("s4vm")(), *s) - accuracy(svm, *s) for s in sets]
    assert min(gains) >= 0
    assert np.mean(gains) > 0.05


@pytest.mark.parametrize("seed", range(20))
def test_s4vm_gains_whichever_separator_is_the_truth(seed):
    rng = np.random.default_rng(seed)
    supervised, common = rng.integers(3, size=(2, 60))
    separators = np.where(rng.random((5, 60)) < 0.7, common, rng.integers(3, size=(5, 60)))
    labels = best_reply(supervised, separators, safest_trust(supervised, separators, 3), 3)
    right, was_right = labels == separators, supervised == separators
    assert ((right & ~was_right).sum(axis=1) > RISK * (was_right & ~right).sum(axis=1)).all()


def test_s4vm_keeps_the_svms_labels_when_separators_contradict_each_other():
    supervised, separators = np.array([0, 0, 1, 1]), np.array([[1, 0, 1, 1], [0, 0, 1, 0]])
    trust = safest_trust(supervised, separators, 2)
    assert (best_reply(supervised, separators, trust, 2) == supervised).all()


@pytest.mark.parametrize("name", ["s3vm", "null_category_gp"])
def test_a_row_that_every_class_rejects_alike_has_no_margin(name):
    model = catalog.load(name)().fit([[0], [1]], [0, 1])
    rejected, torn, sure = (
        model._unlabelled_loss(np.array([scores]))[0]
        for scores in ([-1.0, -1, -1], [0.0, 0, -1], [1.0, -1, -1])
    )
    assert rejected == torn > 10 * sure
