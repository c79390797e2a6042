import numpy as np
import torch
from scipy import sparse
from scipy.special import softmax
from torch.nn.functional import cross_entropy

from sslcore import catalog
from sslcore.neural.device import isolated
from sslcore.transductive.gcn import Neighbourhoods
from tests.sslcore.deep.parts import CPU, prepare
from tests.sslcore.methods.samples import accuracy, blobs, noisy_gaussians, random_graph


def test_its_probabilities_are_two_normalised_convolutions():
    (X, _, _), (_, y, W) = blobs(n=24), random_graph()
    model = catalog.load("gcn")(steps=20).fit(X, y, graph=W)
    first, second = (weights.numpy().T for weights in model.network_.parameters())
    loops = W + np.eye(24)
    A = loops / np.sqrt(np.outer(loops.sum(1), loops.sum(1)))
    rows = np.c_[model.inputs_.encode(X), np.ones(24)]
    expected = softmax(A @ np.maximum(A @ rows @ first, 0) @ second, axis=1)
    np.testing.assert_allclose(model.label_distributions_[y < 0], expected[y < 0], atol=1e-5)


def test_sampled_neighbours_average_to_the_weighted_sum():
    A = sparse.csr_matrix(random_graph()[2])
    with isolated(CPU, 0):
        views = Neighbourhoods(A).weak(torch.eye(24), torch.arange(24).repeat(500))
    np.testing.assert_allclose(views.view(500, 24, -1, 24).mean((0, 2)), A.toarray(), atol=0.06)


def test_its_loss_is_on_the_neighbours_mean_message_and_the_first_layers_size():
    model, recipe, data = prepare("gcn", dropout=0, penalty=128)
    with isolated(CPU, 0):
        student, batch = recipe.student(), data.draw(8, torch.tensor(0), torch.tensor(1.0))
        with torch.random.fork_rng([]):
            found = model._loss(student, batch)
        first, second = student.network.parameters()
        logits = (batch.labelled() @ first.T).relu().mean(1) @ second.T
    torch.testing.assert_close(
        found, cross_entropy(logits, batch.labels) + 7 / 3 * first.norm() ** 2
    )


def test_links_within_classes_rescue_features_that_say_little():
    X, y, truth = noisy_gaussians(n=200, width=10, labels=20, distance=1.5)
    links = np.triu(
        (np.random.default_rng(0).random((200, 200)) < 0.08) & (truth[:, None] == truth)
    )
    model = catalog.load("gcn")(steps=60)
    assert accuracy(model, X, y, truth, graph=np.zeros((200, 200))) < 0.8
    assert accuracy(model, X, y, truth, graph=1.0 * (links | links.T)) > 0.95
