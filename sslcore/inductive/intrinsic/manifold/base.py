"""Manifold regularisation (Belkin, Niyogi and Sindhwani 2006; survey 6.3.1).

Adding f'Lf to a kernel machine's penalty is the same as training the ordinary machine on
features that are shrunk along the directions which vary fast on the graph (Sindhwani, Niyogi
and Belkin 2005). This class makes those features, and a method supplies the loss.
"""

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import matrix_power
from sklearn.utils import gen_batches

from sslcore.arrays import Matrix
from sslcore.graphs import degrees, laplacian
from sslcore.inductive.linear import choose
from sslcore.inductive.transforms import KernelFeatures
from sslcore.transductive.base import GraphClassifier

SMOOTHNESSES = (10_000.0, 1000.0, 100.0, 10.0, 1.0)


class ManifoldRegularizer(GraphClassifier):
    """The penalty is |f|^2 + `smoothness` x f' L^`power` f.

    The second term is scaled to equal the first on average, whatever the graph. By default
    leave-one-out error on the labels chooses `smoothness_`.
    """

    def __init__(
        self,
        *,
        smoothness: float | None = None,
        power: int = 2,
        n_landmarks: int = 1500,
        n_neighbors: int = 12,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.smoothness = smoothness
        self.power = power
        self.n_landmarks = n_landmarks

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        # The features of all rows are held at once: at most 400 MB, down to 100 landmarks.
        count = min(self.n_landmarks, max(10**8 // len(y), 100))
        self.kernel_ = KernelFeatures(count, self.random_state)
        F = self.kernel_.fit_transform(self.X_, y)
        centre = F.mean(axis=0)
        F -= centre
        roughness, axes = linalg.eigh(_roughness(W, F, self.power), driver="evd")
        roughness = np.maximum(roughness, 0) / (roughness.mean() or 1)
        labelled = F[y >= 0] @ axes
        spread = np.mean((F[:: 1 + len(y) // 2000] @ axes) ** 2, axis=0)

        def shrinkage(smoothness: float) -> np.ndarray:
            factors = 1 / (1 + smoothness * roughness)
            return np.sqrt(factors / (spread @ factors or 1))  # Rows keep a mean length of 1.

        options = SMOOTHNESSES if self.smoothness is None else [self.smoothness]
        self.smoothness_ = choose(options, lambda option: labelled * shrinkage(option), y[y >= 0])
        shrink = shrinkage(self.smoothness_)
        weights, intercept = self._train(labelled * shrink, y[y >= 0])
        self.weights_ = axes @ (shrink[:, None] * weights)
        self.intercept_ = intercept - centre @ self.weights_
        return self._link(F @ self.weights_.astype(np.float32) + intercept)

    def _predict_proba(self, X: Matrix) -> np.ndarray:
        return self._link(self.kernel_.apply(X, self.weights_) + self.intercept_)

    def _train(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fit a linear model to the labelled rows; return its weights and intercept."""
        raise NotImplementedError

    def _link(self, scores: np.ndarray) -> np.ndarray:
        raise NotImplementedError


def _roughness(W: sparse.csr_matrix, F: np.ndarray, power: int) -> np.ndarray:
    """F' L^power F, summed over blocks of rows so that no second copy of F is held."""
    L = laplacian(W) * (1 / degrees(W).mean())
    half, total = matrix_power(L, power // 2).tocsr(), np.zeros((F.shape[1],) * 2, F.dtype)
    for rows in gen_batches(len(F), 4096):
        left = half[rows] @ F
        total += left.T @ (half[rows] @ L @ F if power % 2 else left)
    return total
