"""Small data sets, each built for one assumption. They return X, y and the hidden truth."""

import numpy as np
from scipy import sparse
from sklearn.datasets import make_moons


def reveal(truth, rows):
    y = np.full(len(truth), -1)
    y[rows] = truth[rows]
    return y


def accuracy(model, X, y, truth, **fit):
    return np.mean((model.fit(X, y, **fit).transduction_ == truth)[y < 0])


def accuracy_from_labels_alone(model, X, y, truth):
    return np.mean(model.fit(X[y >= 0], y[y >= 0]).predict(X[y < 0]) == truth[y < 0])


def blobs(n=90, classes=3, labels=12, width=6, spread=0.1, seed=0):
    truth = np.arange(n) % classes
    X = np.eye(width)[truth] + np.random.default_rng(seed).normal(0, spread, (n, width))
    return X, reveal(truth, np.arange(labels)), truth


def moons(n=300):
    """One label at the far tip of each moon, where a straight boundary goes wrong."""
    X, truth = make_moons(n, noise=0.05, random_state=0)
    return X, reveal(truth, [X[:, 0].argmin(), X[:, 0].argmax()]), truth


def gap(n=300, seed=0):
    """Two clusters side by side, labelled at opposite corners, which tilts the boundary."""
    truth = np.arange(n) % 2
    X = np.random.default_rng(seed).normal(0, [0.3, 0.8], (n, 2)) + np.outer(2 * truth - 1, [1, 0])
    X[:2] = [[-0.7, -1.1], [0.7, 1.1]]
    return X, reveal(truth, [0, 1]), truth


def noisy_gaussians(n=500, width=40, labels=10, distance=4.0, seed=0):
    """Two round Gaussians in so many dimensions that a few labels mostly learn noise."""
    truth = np.arange(n) % 2
    X = np.random.default_rng(seed).normal(size=(n, width))
    return X + truth[:, None] * distance / np.sqrt(width), reveal(truth, np.arange(labels)), truth


def random_graph(n=24, classes=3, labels=7, seed=0):
    """A connected graph with uneven weights and degrees, and features that say nothing."""
    rng = np.random.default_rng(seed)
    W = np.triu(rng.uniform(0.2, 1, (n, n)) * (rng.random((n, n)) < 0.2), 1) + np.eye(n, k=1) / 2
    return np.zeros((n, 1)), reveal(np.arange(n) % classes, np.arange(labels)), W + W.T


def path_graph(weights):
    return sparse.diags([weights, weights], [1, -1], dtype=float).tocsr()
