"""The graph convolutional network (Kipf and Welling 2017; survey 7.6).

With A the normalised adjacency matrix plus self-loops, the logits are A relu(A X W0) W1: each
of two layers averages over a row's neighbours. Only the labelled rows' logits enter the loss.

Assumes that linked rows tend to share a class. Pass a network as `graph=`.
Departure: A X is computed once, before dropout, and a step samples the second layer's
neighbours, so it costs the same on any graph. Prediction is exact. X is prepared as for the
other deep methods, but an image is only a vector here, and no row is left out.
"""

from time import monotonic

import numpy as np
import torch
from scipy import sparse
from scipy.special import softmax
from torch import Tensor, nn

from sslcore.arrays import Matrix, in_blocks
from sslcore.graphs.operators import identity, normalized_adjacency
from sslcore.neural.base import NeuralClassifier, parameters
from sslcore.neural.batches import Batch, TrainingSet
from sslcore.neural.inputs import Inputs
from sslcore.neural.networks import Classifier
from sslcore.neural.student import Student
from sslcore.neural.vectors import Vectors
from sslcore.transductive.base import GraphClassifier

SAMPLED = 8
FULL_WIDTH = 128


@parameters
class GraphConvolutionalNetwork(GraphClassifier, NeuralClassifier):
    steps: int = 300
    dropout: float = 0.3
    batch_size: int = 128
    penalty: float = 3.0  # On the first layer's squared weights.
    n_neighbors: int = 12

    def _inputs(self, X: Matrix, y: np.ndarray, seed: int) -> Inputs:
        return Vectors(X, y, self.width, seed)

    def _network(self) -> nn.Module:
        hidden = 64 * self.width
        first = nn.Linear(self.inputs_.shapes[0][0] + 1, hidden, bias=False)
        body = nn.Sequential(nn.Dropout(self.dropout), first, nn.ReLU(), nn.Dropout(self.dropout))
        return Classifier(body, nn.Linear(hidden, len(self.classes_), bias=False))

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        (messages,) = student(batch.labelled())
        (weights,) = student.network.body.parameters()
        # A class pulls less on the weights where classes are many or columns few.
        penalty = self.penalty * min(1, weights.shape[1] / FULL_WIDTH) / len(self.classes_)
        return batch.supervised_loss(messages.mean(1)) + penalty * weights.square().sum()

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        budget, device, seed = self._prepare(self.X_, y)
        start = monotonic()
        A = normalized_adjacency(W + identity(W))
        rows = self._first_hop(A, self.X_)
        budget.reserve(monotonic() - start)  # Prediction is about as much work.
        data = TrainingSet(rows, y, Neighbourhoods(A))
        self.network_ = self._train(data, budget, device, seed).cpu()
        messages = in_blocks(lambda some: self.network_(torch.from_numpy(some)).numpy(), rows)
        return softmax(A @ messages, axis=1)

    def _first_hop(self, A: sparse.csr_matrix, X: Matrix) -> np.ndarray:
        """A X, where X gains a column of ones: a bias that A scales like the rest of a row."""
        return A @ np.pad(in_blocks(self.inputs_.encode, X), [(0, 0), (0, 1)], constant_values=1)


class Neighbourhoods(nn.Module):
    """A row's view is a sample of its neighbours, whose mean message estimates A's sum."""

    def __init__(self, A: sparse.csr_matrix) -> None:
        super().__init__()
        ends = np.cumsum(np.append(0, A.data), dtype=np.float64)
        self.register_buffer("ends", torch.from_numpy(ends))
        self.register_buffer("starts", torch.from_numpy(A.indptr.astype(np.int64)))
        self.register_buffer("targets", torch.from_numpy(A.indices.astype(np.int64)))

    def weak(self, pool: Tensor, rows: Tensor) -> Tensor:
        first, stop = self.starts[rows, None], self.starts[rows + 1, None]
        total = self.ends[stop] - self.ends[first]
        # Evenly spaced draws along the row's weights vary less than independent ones.
        places = (torch.arange(SAMPLED, device=pool.device) + torch.rand_like(total)) / SAMPLED
        edges = torch.searchsorted(self.ends, self.ends[first] + places * total, right=True) - 1
        # The layers have no bias, so scaling a neighbour scales its message.
        return pool[self.targets[edges.clamp(first, stop - 1)]] * total.float()[..., None]
