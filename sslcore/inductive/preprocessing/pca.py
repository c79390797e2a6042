"""Feature extraction by principal components (survey 5.1).

The components come from all rows, and a Gaussian-kernel least-squares classifier is fitted to
the labelled rows' leading ones. Leave-one-out error on the labels chooses how many to keep;
with too few labels for that, it keeps one a class and at least 16.

Assumes that the classes differ along the directions in which the rows vary most.
"""

from typing import Any

import numpy as np

from sslcore.inductive.base import InductiveClassifier
from sslcore.inductive.kernel_ridge import KernelRidgeClassifier
from sslcore.inductive.linear import choose
from sslcore.inductive.transforms import KernelFeatures, PrincipalComponents

WIDTHS = (2, 4, 8, 16, 32, 64, 128)


class PCAFeatures(InductiveClassifier):
    def __init__(
        self,
        *,
        n_components: int | None = None,
        max_unlabelled: int = 20_000,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(max_unlabelled=max_unlabelled, random_state=random_state)
        self.n_components = n_components

    def _features(self) -> Any:
        return PrincipalComponents(self.n_components or max(WIDTHS), self.random_state)

    def _train(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        X, y, kernel = X[y >= 0], y[y >= 0], KernelFeatures(500, self.random_state)
        wanted = [self.n_components] if self.n_components else [max(16, y.max() + 1), *WIDTHS]
        widths = dict.fromkeys(int(min(width, X.shape[1])) for width in wanted)
        self.n_components_ = choose([*widths], lambda width: kernel.fit_transform(X[:, :width]), y)
        self.classifier_ = KernelRidgeClassifier(X[:, : self.n_components_], y, self.random_state)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return self.classifier_.predict_proba(X[:, : self.n_components_])
