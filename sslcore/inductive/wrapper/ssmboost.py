"""SSMBoost (d'Alche-Buc, Grandvalet and Ambroise 2002; survey 4.3.1).

Boosting by gradient descent on the cost exp(-margin), where an unlabelled row's margin is the
one expected under the ensemble's own probabilities. The learners are semi-supervised too:
Gaussian mixtures fitted by EM, with each row weighted by its cost.

Assumes that classes are unions of Gaussian clusters with sparse regions between them.
Departure: margins are generalised to many classes (for two they are the paper's y g and g^2),
and the mixtures work on the leading principal components.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from sslcore.inductive.base import InductiveClassifier
from sslcore.inductive.intrinsic.generative.mixture import Mixture, fit_mixture
from sslcore.inductive.transforms import PrincipalComponents

STEEPNESS = 2


class SSMBoost(InductiveClassifier):
    """`costs_` holds the mean cost after each learner."""

    def __init__(
        self, *, max_iter: int = 10, max_unlabelled: int = 3000, random_state: int | None = 0
    ) -> None:
        super().__init__(max_unlabelled=max_unlabelled, random_state=random_state)
        self.max_iter = max_iter

    def _features(self) -> Any:
        return PrincipalComponents(random_state=self.random_state)

    def _train(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        balance = np.where(y >= 0, 1 / np.sum(y >= 0), 1 / max(np.sum(y < 0), 1)) / 2
        self.mixtures_: list[Mixture] = []
        self.shares_, self.costs_ = np.empty(0), []
        ensemble = np.full((len(y), len(self.classes_)), 1 / len(self.classes_))

        def costs(probabilities: np.ndarray) -> np.ndarray:
            return balance * np.exp(-STEEPNESS * margins(probabilities, y))

        def cost_after(share: float, old: np.ndarray, new: np.ndarray) -> float:
            return costs(old + share * (new - old)).sum()

        for _ in range(self.max_iter):
            weights = costs(ensemble)
            mixture = fit_mixture(X, y, weights / weights.mean(), 2, "full", rng, max_iter=8)
            new, share = mixture.predict_proba(X), 1.0
            if self.mixtures_:
                share = minimize_scalar(cost_after, bounds=(0, 1), args=(ensemble, new)).x
                if cost_after(share, ensemble, new) >= self.costs_[-1]:
                    continue
            ensemble += share * (new - ensemble)
            self.mixtures_.append(mixture)
            self.shares_ = np.append(self.shares_ * (1 - share), share)
            self.costs_.append(costs(ensemble).sum())

    def _score(self, X: np.ndarray) -> np.ndarray:
        return np.tensordot(self.shares_, [m.predict_proba(X) for m in self.mixtures_], axes=1)


def margins(probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
    """1 where the ensemble is sure and not wrong, 0 where it is uniform, negative where wrong."""
    n, n_classes = probabilities.shape
    right = np.where(y >= 0, probabilities[np.arange(n), y], (probabilities**2).sum(axis=1))
    return (n_classes * right - 1) / (n_classes - 1)
