"""The Laplacian SVM (Belkin, Niyogi and Sindhwani 2006; survey 6.3.1).

A support vector machine with a second penalty, on how much the function changes along the
graph's edges. Labels far on the right side of the boundary cost nothing, unlike in LapRLS.

Assumes that the classes change slowly along the manifold.
Departure: it is trained in the primal with the squared hinge (Melacci and Belkin 2011), on
landmarks, each class against the rest. The Laplacian is squared unless `power=1`.
"""

import numpy as np

from sslcore.inductive.intrinsic.manifold.base import ManifoldRegularizer
from sslcore.inductive.intrinsic.margin.s3vm import margin_probabilities, squared_hinge
from sslcore.inductive.linear import fit_linear, linear_scores

C = 10


class LapSVM(ManifoldRegularizer):
    def _train(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        def loss(scores: np.ndarray) -> tuple[float, np.ndarray]:
            value, slopes = squared_hinge(scores, y)
            return C * value, C * slopes

        weights = fit_linear(X, loss, np.zeros((X.shape[1] + 1, len(self.classes_))), steps=200)
        return weights[:-1], linear_scores(np.zeros_like(X[:1]), weights)[0]

    def _link(self, scores: np.ndarray) -> np.ndarray:
        return margin_probabilities(scores)
