"""SSMBoost (d'Alche-Buc, Grandvalet and Ambroise 2002; survey 4.3.1).

Boosting by gradient descent on the cost exp(-margin), where an unlabelled row's margin is the
one expected under the ensemble's own probabilities. The learners are semi-supervised too:
Gaussian mixtures fitted by EM, with each row weighted by its cost.

Assumes that classes are unions of Gaussian clusters with sparse regions between them.
Departure: margins are generalised to many classes (for two they are the paper's y g and g^2),
and grow with the learners' total weight as in AdaBoost. The mixtures work on the leading
principal components.
"""

from typing import Any

import numpy as np
from scipy.optimize import minimize_scalar

from sslcore.inductive.base import InductiveClassifier
from sslcore.inductive.intrinsic.generative.mixture import Mixture, fit_mixture
from sslcore.inductive.transforms import PrincipalComponents

MAX_STEP = 0.5


class SSMBoost(InductiveClassifier):
    """`costs_` holds the cost at the start and after each learner."""

    def __init__(
        self, *, max_iter: int = 10, max_unlabelled: int = 3000, random_state: int | None = 0
    ) -> None:
        super().__init__(max_unlabelled=max_unlabelled, random_state=random_state)
        self.max_iter = max_iter

    def _features(self) -> Any:
        return PrincipalComponents(random_state=self.random_state)

    def _train(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        balance = np.where(y >= 0, 1 / np.sum(y >= 0), 1 / (np.sum(y < 0) or 1)) / 2
        self.members_: list[tuple[float, Mixture]] = []
        self.costs_ = [balance.sum()]
        votes = np.full((len(y), len(self.classes_)), 1e-9)

        def costs(votes: np.ndarray) -> np.ndarray:
            return balance * np.exp(-votes[0].sum() * margins(votes / votes[0].sum(), y))

        def cost_after(step: float, new: np.ndarray) -> float:
            return costs(votes + step * new).sum()

        for _ in range(self.max_iter):
            weights = costs(votes)
            mixture = fit_mixture(X, y, weights / weights.mean(), 2, "full", rng, max_iter=8)
            new = mixture.predict_proba(X)
            search = minimize_scalar(cost_after, bounds=(0, MAX_STEP), args=(new,))
            if search.fun < self.costs_[-1] or not self.members_:
                votes += search.x * new
                self.members_.append((search.x, mixture))
                self.costs_.append(search.fun)

    def _score(self, X: np.ndarray) -> np.ndarray:
        return np.sum([step * mixture.predict_proba(X) for step, mixture in self.members_], axis=0)


def margins(probabilities: np.ndarray, y: np.ndarray) -> np.ndarray:
    """1 where the ensemble is sure and not wrong, 0 where it is uniform, negative where wrong."""
    n, n_classes = probabilities.shape
    right = np.where(y >= 0, probabilities[np.arange(n), y], (probabilities**2).sum(axis=1))
    return (n_classes * right - 1) / (n_classes - 1)
