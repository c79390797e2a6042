"""A method's student and one batch, ready for a look at its loss."""

import numpy as np
import torch

from sslcore import catalog
from sslcore.graphs import knn_graph
from sslcore.neural.batches import TrainingSet
from sslcore.neural.device import isolated
from sslcore.transductive.gcn import Neighbourhoods
from tests.sslcore.methods.samples import blobs, reveal

DEEP = [name for name, method in catalog.METHODS.items() if method.deep]
SHAPE = (9, 8, 3)
CPU = torch.device("cpu")


def pictures(n=60, shape=SHAPE, seed=0):
    """Dark images with a bright band at the top, the left or the bottom."""
    truth = np.arange(n) % 3
    images = np.random.default_rng(seed).uniform(0, 0.3, (n, *shape))
    third = shape[0] // 3
    images[truth == 0, :third] += 0.7
    images[truth == 1, :, :third] += 0.7
    images[truth == 2, -third:] += 0.7
    return images.reshape(n, -1), reveal(truth, np.arange(12)), truth


def prepare(name, images=False, **settings):
    """An unfitted estimator that knows its data, its recipe, and its training set."""
    X, y, _ = pictures() if images else blobs(n=60, spread=0.4)
    model = catalog.load(name)(image_shape=SHAPE if images else None, device="cpu", **settings)
    X, y = model._validate(X, y)
    model._prepare(X, y)
    if name == "gcn":
        graph = knn_graph(X)
        rows, views = model._first_hop(graph, X), Neighbourhoods(graph)
    else:
        rows = model.inputs_.encode(X)
        views = model.inputs_.augmentation(rows)
    return model, model._recipe(len(rows)), TrainingSet(rows, y, views)


class Shifts(torch.nn.Module):
    """Views that a test can make again: the nth call adds n / 10, and 1 more if it is strong."""

    calls = 0

    def weak(self, pool, rows):
        self.calls += 1
        return pool[rows] + self.calls / 10

    def strong(self, pool, rows):
        return self.weak(pool, rows) + 1


def scene(name, share=1.0, **settings):
    """Estimator, student and batch. Rows do not affect each other, and the teacher differs."""
    model, recipe, data = prepare(name, **settings)
    data.augmentation = Shifts()
    with isolated(CPU, 0):
        student = recipe.student().eval()
        student.teacher = recipe.student().teacher
        batch = data.draw(16, torch.tensor(0), torch.tensor(share))
    if name != "ladder":
        for network in (student.network, student.teacher):
            [*network.head.parameters()][-2].data *= 30  # Some guesses are then confident.
    return model, student, batch
