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


@parameters
class GraphConvolutionalNetwork(GraphClassifier, NeuralClassifier):
    steps: int = 500
    dropout: float = 0.5
    n_neighbors: int = 12

    def _inputs(self, X: Matrix, y: np.ndarray, seed: int) -> Inputs:
        return Vectors(X, y, self.width, seed)

    def _network(self) -> nn.Module:
        hidden = 64 * self.width
        first = nn.Linear(self.inputs_.shapes[0][0], hidden, bias=False)
        body = nn.Sequential(nn.Dropout(self.dropout), first, nn.ReLU(), nn.Dropout(self.dropout))
        return Classifier(body, nn.Linear(hidden, len(self.classes_), bias=False))

    def _loss(self, student: Student, batch: Batch) -> Tensor:
        (messages,) = student(batch.labelled())
        return batch.supervised_loss(messages.mean(1))

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        budget, device, seed = self._prepare(self.X_, y)
        start = monotonic()
        A = normalized_adjacency(W + identity(W))
        rows = A @ in_blocks(self.inputs_.encode, self.X_)
        budget.reserve(monotonic() - start)  # Prediction is about as much work.
        self._train(TrainingSet(rows, y, Neighbourhoods(A)), budget, device, seed)
        messages = in_blocks(lambda some: self.network_(torch.from_numpy(some)).numpy(), rows)
        return softmax(A @ messages, axis=1)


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
