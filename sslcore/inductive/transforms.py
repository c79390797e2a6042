"""Transforms that methods fit without labels. Each ignores the overall scale of X."""

from typing import Self

import numpy as np
from scipy import linalg, sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.metrics import euclidean_distances
from sklearn.utils.extmath import randomized_svd, row_norms

from sslcore.arrays import Matrix, in_blocks, to_dense


class UnitScale(TransformerMixin, BaseEstimator):
    """Centre dense rows and divide by one number, so that the mean squared length is 1."""

    def fit(self, X: Matrix, y: object = None) -> Self:
        # Summed in float32, the mean of a large column is off by more than a small column varies.
        self.centre_ = 0 if sparse.issparse(X) else X.mean(axis=0, dtype=float).astype(X.dtype)
        self.length_ = float(np.sqrt(row_norms(X - self.centre_, squared=True).mean())) or 1.0
        return self

    def transform(self, X: Matrix) -> Matrix:
        return ((X - self.centre_) / self.length_).astype(np.float32, copy=False)


class KernelFeatures(TransformerMixin, BaseEstimator):
    """Features whose inner products are a Gaussian kernel's, through landmarks (Nystroem).

    The kernel falls to 1/e at the distance within which a tenth of all pairs lie. That is
    narrow on a few features and close to linear on many.
    """

    def __init__(self, n_landmarks: int = 1000, random_state: int | None = 0) -> None:
        self.n_landmarks = n_landmarks
        self.random_state = random_state

    def fit(self, X: Matrix, y: np.ndarray | None = None) -> Self:
        """Given `y`, labelled rows are preferred for up to half of the landmarks."""
        rows = np.random.default_rng(self.random_state).permutation(X.shape[0])
        if y is not None:
            preferred = rows[y[rows] >= 0][: self.n_landmarks // 2]
            rows = np.concatenate([preferred, rows[~np.isin(rows, preferred)]])
        self.scale_ = UnitScale().fit(X[rows[: self.n_landmarks]])
        self.landmarks_ = self.scale_.transform(X[rows[: self.n_landmarks]])
        squared = euclidean_distances(self.landmarks_.astype(np.float64), squared=True)
        apart = squared[:200][squared[:200] > 1e-12]
        self.gamma_ = 1 / float(np.quantile(apart, 0.1)) if apart.size else 1.0
        kernel = np.exp(-self.gamma_ * squared) + 1e-4 * np.eye(len(squared))
        inverse, _ = linalg.lapack.dtrtri(linalg.cholesky(kernel))
        self.whitening_ = _flush(inverse.astype(np.float32))
        return self

    def transform(self, X: Matrix) -> np.ndarray:
        return in_blocks(lambda rows: self._kernel(rows) @ self.whitening_, X)

    def apply(self, X: Matrix, weights: np.ndarray) -> np.ndarray:
        """`transform(X) @ weights`, without forming the features."""
        dual = self.whitening_ @ weights.astype(np.float32)
        return in_blocks(lambda rows: self._kernel(rows) @ dual, X)

    def _kernel(self, X: Matrix) -> np.ndarray:
        X = self.scale_.transform(X)
        exponents = to_dense(X @ self.landmarks_.T)
        exponents *= 2 * self.gamma_
        exponents -= self.gamma_ * row_norms(X, squared=True)[:, None]
        exponents -= self.gamma_ * row_norms(self.landmarks_, squared=True)
        return np.exp(np.clip(exponents, -30, 0, out=exponents), out=exponents)


class PrincipalComponents(TransformerMixin, BaseEstimator):
    """The leading components, or as many as X has. Sparse rows are centred after projection."""

    def __init__(self, n_components: int = 32, random_state: int | None = 0) -> None:
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: Matrix, y: object = None) -> Self:
        self.scale_ = UnitScale().fit(X)
        rows, count = self.scale_.transform(X), min(self.n_components, *X.shape)
        if sparse.issparse(rows) or rows.shape[1] > 1000:
            self.axes_ = randomized_svd(rows, count, random_state=self.random_state)[2].T
        else:
            self.axes_ = linalg.eigh(rows.T @ rows)[1][:, ::-1][:, :count].copy()
        self.offset_ = (rows @ self.axes_).mean(axis=0)
        return self

    def transform(self, X: Matrix) -> np.ndarray:
        return self.scale_.transform(X) @ self.axes_ - self.offset_


def _flush(values: np.ndarray) -> np.ndarray:
    """Zero what is negligible: products that underflow slow a processor a hundredfold."""
    return np.where(np.abs(values) < 1e-12, 0, values)
