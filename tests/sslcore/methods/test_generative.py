import numpy as np
import pytest
from scipy import sparse
from scipy.stats import multivariate_normal
from sklearn.naive_bayes import MultinomialNB

from sslcore import catalog
from sslcore.arrays import normalize_rows
from tests.sslcore.methods.samples import (
    accuracy,
    accuracy_from_labels_alone,
    noisy_gaussians,
    reveal,
)


def test_em_nears_the_bayes_rate_when_the_model_is_right():
    data, model = noisy_gaussians(), catalog.load("gaussian_mixture")()
    assert accuracy_from_labels_alone(model, *data) < 0.9
    assert accuracy(model, *data) > 0.95
    assert (len(model.mixture_.means), model.mixture_.whitening.ndim) == (2, 0)


def test_em_recovers_the_posterior_of_crossing_gaussians():
    rng, truth = np.random.default_rng(0), np.arange(2000) % 2
    shapes = [multivariate_normal([0, 0], [3, 0.5]), multivariate_normal([1, 1], [0.5, 3])]
    X = np.where(truth[:, None], shapes[1].rvs(2000, rng), shapes[0].rvs(2000, rng))
    model = catalog.load("gaussian_mixture")(components_per_class=1)
    expected = normalize_rows(np.column_stack([shape.pdf(X) for shape in shapes]))
    found = model.fit(X, reveal(truth, np.arange(30))).predict_proba(X)
    assert np.abs(found - expected).mean() < 0.08  # Shrinkage rounds the shapes a little.


def test_bic_gives_a_class_two_components_when_it_has_two_clusters():
    corner = np.arange(400) % 4
    X = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])[corner] + np.random.default_rng(0).normal(
        0, 0.1, (400, 2)
    )
    model = catalog.load("gaussian_mixture")()
    assert accuracy(model, X, reveal(corner % 2, np.arange(12)), corner % 2) == 1
    assert len(model.mixture_.means) == 4


@pytest.fixture
def texts():
    """30 words a text, from 400 words of which each class favours half."""
    rng, truth = np.random.default_rng(0), np.arange(400) % 2
    topics = normalize_rows(1 + 2.0 * (np.arange(400) % 2 == np.arange(2)[:, None]))
    return (
        sparse.csr_matrix(rng.multinomial(30, topics[truth])),
        reveal(truth, np.arange(12)),
        truth,
    )


def test_before_em_it_is_multinomial_naive_bayes(texts):
    X, y, _ = texts
    found = catalog.load("naive_bayes")(max_iter=0).fit(X, y).predict_proba(X)
    counts = X * (X.getnnz(axis=1).mean() / 30)
    expected = MultinomialNB(alpha=0.3).fit(counts[y >= 0], y[y >= 0]).predict_proba(counts)
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_em_learns_words_that_no_labelled_text_contains(texts):
    X, y, truth = texts
    unseen = np.flatnonzero(X[y >= 0].sum(axis=0).A1 == 0)
    model = catalog.load("naive_bayes")()

    assert accuracy(model, X, y, truth) > 0.97
    assert np.mean(model.log_words_[unseen].argmax(axis=1) == unseen % 2) > 0.95


def test_the_class_with_most_labels_does_not_swallow_the_others_in_a_large_vocabulary():
    rng, truth = np.random.default_rng(0), np.arange(600) % 20
    common, own = (
        rng.integers(10, size=(600, 6)),
        10 + 5 * truth[:, None] + rng.integers(5, size=(600, 3)),
    )
    words = np.hstack([common, own]).ravel()
    X = sparse.csr_matrix((np.ones(words.size), (np.arange(600).repeat(9), words)), (600, 5000))
    y = reveal(truth, [*range(20), 20, 40, 60])
    assert accuracy(catalog.load("naive_bayes")(), X, y, truth) > 0.9
