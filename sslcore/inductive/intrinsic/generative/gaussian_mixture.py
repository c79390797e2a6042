"""A Gaussian mixture fitted by EM (Shahshahani and Landgrebe 1994; survey 6.4.1).

Each class is one or more Gaussians. EM treats the missing labels as hidden variables, so the
unlabelled rows shape the components and the labels only have to name them.

Assumes that the model is right; where it is not, more unlabelled rows can make it worse.
Departure: it works on the leading principal components, and full covariances are shrunk
towards a shared spherical one.
"""

from itertools import product
from typing import Any

import numpy as np
from scipy.special import logsumexp

from sslcore.inductive.base import InductiveClassifier
from sslcore.inductive.intrinsic.generative.mixture import Mixture, fit_mixture
from sslcore.inductive.transforms import PrincipalComponents

COVARIANCES = ("spherical", "full")


class GaussianMixtureEM(InductiveClassifier):
    """Unless given, BIC chooses the `covariance` and 1 or 2 `components_per_class`."""

    def __init__(
        self,
        *,
        components_per_class: int | None = None,
        covariance: str | None = None,
        n_dimensions: int = 32,
        max_iter: int = 30,
        max_unlabelled: int = 5000,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(max_unlabelled=max_unlabelled, random_state=random_state)
        self.components_per_class = components_per_class
        self.covariance = covariance
        self.n_dimensions = n_dimensions
        self.max_iter = max_iter

    def _features(self) -> Any:
        return PrincipalComponents(self.n_dimensions, self.random_state)

    def _train(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        if self.covariance not in (None, *COVARIANCES):
            raise ValueError(f"covariance must be None or in {COVARIANCES}.")
        counts = [self.components_per_class] if self.components_per_class else [1, 2]
        shapes = product(counts, [self.covariance] if self.covariance else COVARIANCES)
        fits = (fit_mixture(X, y, np.ones(len(y)), *shape, rng, self.max_iter) for shape in shapes)
        self.mixture_ = min(fits, key=lambda mixture: _bic(mixture, X, y))

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self.mixture_.predict_proba(X)


def _bic(mixture: Mixture, X: np.ndarray, y: np.ndarray) -> float:
    by_class = logsumexp(mixture.log_joint(X).reshape(len(X), mixture.n_classes, -1), axis=2)
    likelihood = by_class[y >= 0, y[y >= 0]].sum() + logsumexp(by_class, axis=1)[y < 0].sum()
    parameters = mixture.means.size + mixture.whitening.size / 2
    return parameters * np.log(len(X)) - 2 * likelihood
