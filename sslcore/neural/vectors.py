"""Table rows and embeddings: an MLP's shapes, and noise that fits the rows' own spacing."""

import numpy as np
import torch
from scipy import sparse
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from torch import Tensor, nn

from sslcore.arrays import Matrix
from sslcore.graphs import nearest
from sslcore.inductive.base import training_rows
from sslcore.inductive.linear import choose
from sslcore.inductive.transforms import PrincipalComponents, UnitScale
from sslcore.neural.networks import Shape

SAMPLE = 5000
MAX_COLUMNS = 512
COMPONENTS = 256
NEIGHBOURS = 8
WEAK = 0.3
STRONG = 0.7
STEP = 1.0
NORM = True


class Vectors:
    """Standardises rows to a mean square of 1, on their leading components if sparse or wide.

    Scaling each column by itself rescues a table with unlike units, but inflates the noise in
    an embedding's minor directions, so it is done only where it predicts the labels better.
    """

    def __init__(self, X: Matrix, y: np.ndarray, width: int, seed: int) -> None:
        self.seed = seed
        rng = np.random.default_rng(seed)
        labelled = rng.permutation(np.flatnonzero(y >= 0))[:SAMPLE]
        sample = X[training_rows(np.zeros(len(y), bool), SAMPLE, rng)]
        reduce = sparse.issparse(X) or X.shape[1] > MAX_COLUMNS
        options = [
            make_pipeline(
                *scaler, *([PrincipalComponents(COMPONENTS, seed)] if reduce else []), UnitScale()
            ).fit(sample)
            for scaler in ([[]] if sparse.issparse(X) else [[], [StandardScaler()]])
        ]
        self.scale = choose(options, lambda scale: scale.transform(X[labelled]), y[labelled])
        columns = self.scale.transform(X[:1]).shape[1]
        self.shapes: list[Shape] = [(columns,), (256 * width,), (128 * width,)]

    def encode(self, X: Matrix) -> np.ndarray:
        return self.scale.transform(X) * np.float32(self.shapes[0][0] ** 0.5)

    def augmentation(self, rows: np.ndarray) -> nn.Module:
        return Jitter(rows, self.seed)

    def render(self, outputs: Tensor) -> Tensor:
        return outputs

    def surprise(self, outputs: Tensor, rows: Tensor) -> Tensor:
        return (outputs - rows).square().sum(1)


class Jitter(nn.Module):
    """Weak views add Gaussian noise, shorter than the usual gap between neighbouring rows.
    Strong ones add more, and move a random part of the way to one of the row's neighbours.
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
