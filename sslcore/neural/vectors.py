"""Table rows and embeddings: an MLP's shapes, and noise that fits the rows' own spacing."""

import numpy as np
import torch
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from sslcore.arrays import Matrix
from sslcore.features.projection import Projection, sample_rows
from sslcore.graphs import nearest
from sslcore.inductive.linear import choose
from sslcore.neural.networks import Shape

SAMPLE = 5000
MAX_COLUMNS = 512
SPARSE_COMPONENTS = 128
DENSE_COMPONENTS = 256
NEIGHBOURS = 8
WEAK = 1.0
STRONG = 1.5
STEP = 1.5


class Standardiser:
    """Dense float32 rows with a mean square of 1, on their leading components if X is wide."""

    def __init__(self, sample: Matrix, first: StandardScaler | TfidfTransformer, seed: int) -> None:
        self.first = first.fit(sample)
        rows = self.first.transform(sample)
        self.projection, self.turn = None, None
        if sparse.issparse(rows) or rows.shape[1] > MAX_COLUMNS:
            count = SPARSE_COMPONENTS if sparse.issparse(rows) else DENSE_COMPONENTS
            self.projection = Projection(rows, count, seed)
            # Adam scales each input's weights by itself, which on principal axes would undo
            # their order of importance. A random rotation prevents that.
            count = self.projection.axes.shape[1]
            self.turn = np.linalg.qr(np.random.default_rng(seed).normal(size=(count, count)))[0]
        self.size = 1.0
        self.size = float(np.sqrt(np.square(self(sample), dtype=np.float64).mean())) or 1.0

    def __call__(self, X: Matrix) -> np.ndarray:
        rows = self.first.transform(X)
        if self.projection is not None:
            rows = self.projection(rows) @ self.turn
        return (rows / self.size).astype(np.float32)


class Vectors:
    """Sparse rows are weighted as words are, by TF-IDF. Dense ones are centred.

    Scaling each column by itself rescues a table with unlike units, but inflates the noise in
    an embedding's minor directions, so it is done only where it predicts the labels better.
    """

    def __init__(self, X: Matrix, y: np.ndarray, width: int, seed: int) -> None:
        rng = np.random.default_rng(seed)
        sample = X[sample_rows(len(y), SAMPLE, rng)]
        labelled = rng.permutation(np.flatnonzero(y >= 0))[:SAMPLE]
        firsts = [StandardScaler(with_std=False), StandardScaler()]
        options = [
            Standardiser(sample, first, seed)
            for first in ([TfidfTransformer()] if sparse.issparse(X) else firsts)
        ]
        columns = options[0](X[:1]).shape[1]
        self.scale = choose(options, lambda scale: scale(X[labelled]) / columns**0.5, y[labelled])
        self.shapes: list[Shape] = [(columns,), (256 * width,), (128 * width,)]
        self.seed = seed

    def encode(self, X: Matrix) -> np.ndarray:
        return self.scale(X)

    def augmentation(self, rows: np.ndarray) -> nn.Module:
        return Jitter(rows, self.seed)

    def render(self, outputs: Tensor) -> Tensor:
        return outputs

    def surprise(self, outputs: Tensor, rows: Tensor) -> Tensor:
        return (outputs - rows).square().sum(1)


class Jitter(nn.Module):
    """Weak views add Gaussian noise about as long as the usual gap between neighbouring rows.
    Strong ones add more, after a random step toward or a little past one of the row's neighbours.
    """

    def __init__(self, rows: np.ndarray, seed: int) -> None:
        super().__init__()
        neighbours, distances = nearest(rows, min(NEIGHBOURS, 1 + len(rows) // 50), seed=seed)
        gaps = distances[distances > 0]
        self.spread = float(np.median(gaps)) / rows.shape[1] ** 0.5 if gaps.size else 0.0
        self.register_buffer("neighbours", torch.from_numpy(neighbours.astype(np.int64)))

    def weak(self, pool: Tensor, rows: Tensor) -> Tensor:
        return self._blur(pool[rows], WEAK)

    def strong(self, pool: Tensor, rows: Tensor) -> Tensor:
        chosen = torch.randint_like(rows, self.neighbours.shape[1])
        part = STEP * torch.rand(len(rows), 1, device=pool.device)
        return self._blur(pool[rows].lerp(pool[self.neighbours[rows, chosen]], part), STRONG)

    def _blur(self, vectors: Tensor, strength: float) -> Tensor:
        return vectors.add(torch.randn_like(vectors), alpha=strength * self.spread)
