"""Poisson learning with a penalty (Calder, Cook, Thorpe and Slepcev 2020).

Labelled rows are sources and sinks in the graph's Poisson equation instead of fixed boundary
values, so their influence does not flatten out when labels are very few. The scores U minimise

    tr(U'LU) / 2 - sum over labelled j of (y_j - mean y) . u_j + penalty(U).

Assumes that neighbours in the graph share a class.
Departure: the paper has no penalty (`regularization=0`). One keeps a label's influence local,
and the scores bounded on a graph of several components. By default it weighs rows by their
degree; `penalty="l2"` is the plain Tikhonov term.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.model_selection import KFold

from sslcore.base import UNLABELLED, class_shares, one_hot
from sslcore.graphs import conjugate_gradient, degrees, laplacian
from sslcore.graphs.descent import OPTIMIZERS, descend
from sslcore.graphs.operators import component_sums, scale_edges
from sslcore.graphs.spectral import smoothest_eigenvectors
from sslcore.transductive.base import GraphClassifier, soften

SOLVERS = ("conjugate_gradient", "spectral", *OPTIMIZERS)
PENALTIES = ("degree", "l2", "l1")
DEFAULT_STRENGTH = 0.01


class PoissonLearning(GraphClassifier):
    """
    regularization: the penalty's strength r, or "grid" or "random" to search 0.0001 to 1 by
        cross-validation on the labelled rows. The strength used is `regularization_`.
    penalty: "degree" is r/2 tr(U'DU), a Tikhonov term that means the same on any graph;
        "l2" is r/2 |U|^2; "l1" is r sum |u| x labels / rows, for the first-order solvers.
    solver: one of `SOLVERS`. "spectral" keeps the `n_components` smoothest eigenvectors;
        the first-order solvers take `max_iter` steps.
    class_prior: the classes' true shares. Scores are scaled by these over the labelled shares.
    """

    def __init__(
        self,
        *,
        regularization: float | str = DEFAULT_STRENGTH,
        penalty: str = "degree",
        solver: str = "conjugate_gradient",
        class_prior: ArrayLike | None = None,
        max_iter: int = 1000,
        n_components: int = 30,
        n_neighbors: int = 12,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(n_neighbors=n_neighbors, random_state=random_state)
        self.regularization = regularization
        self.penalty = penalty
        self.solver = solver
        self.class_prior = class_prior
        self.max_iter = max_iter
        self.n_components = n_components

    def _infer(self, W: sparse.csr_matrix, y: np.ndarray) -> np.ndarray:
        if self.solver not in SOLVERS or self.penalty not in PENALTIES:
            raise ValueError(f"solver must be in {SOLVERS} and penalty in {PENALTIES}.")
        if self.penalty == "l1" and self.solver not in OPTIMIZERS:
            raise ValueError(f"The l1 penalty needs one of the solvers {tuple(OPTIMIZERS)}.")
        weights = class_shares(y, self.class_prior) / class_shares(y)
        self.regularization_ = self._choose_strength(W, y, weights)
        self.scores_ = self._solve(W, y, self.regularization_) * weights
        return soften(self.scores_)

    def _choose_strength(self, W: sparse.csr_matrix, y: np.ndarray, weights: np.ndarray) -> float:
        if self.regularization == "grid":
            exponents = np.arange(-4.0, 1.0)
        elif self.regularization == "random":
            exponents = np.random.default_rng(self.random_state).uniform(-4, 0, size=5)
        elif isinstance(self.regularization, str) or self.regularization < 0:
            raise ValueError('regularization must be "grid", "random" or a number from 0 up.')
        else:
            return float(self.regularization)

        labelled = np.flatnonzero(y != UNLABELLED)
        folds = KFold(min(5, len(labelled)), shuffle=True, random_state=self.random_state)
        held_out = [labelled[test] for _, test in folds.split(labelled)]

        def hits(strength: float) -> int:
            total = 0
            for rows in held_out:
                hidden = y.copy()
                hidden[rows] = UNLABELLED
                scores = self._solve(W, hidden, strength) * weights
                total += np.sum(scores[rows].argmax(axis=1) == y[rows])
            return total

        # A few labels often cannot tell strengths apart; the one nearest the default wins ties.
        ordered = sorted(exponents, key=lambda power: abs(power - np.log10(DEFAULT_STRENGTH)))
        return max((float(10**power) for power in ordered), key=hits)

    def _solve(self, W: sparse.csr_matrix, y: np.ndarray, strength: float) -> np.ndarray:
        B = poisson_sources(y, len(self.classes_))
        degree = degrees(W)
        quadratic = {"degree": degree, "l2": np.ones_like(degree), "l1": np.zeros_like(degree)}
        diagonal = strength * quadratic[self.penalty]
        offset = np.zeros_like(B[:1])
        if strength == 0 or self.penalty == "l1":
            # Without a quadratic penalty, a component whose sources do not cancel has no
            # solution. Its surplus becomes the level that the default penalty would give it.
            surplus = component_sums(W, B) / component_sums(W, degree)[:, None]
            B -= surplus * degree[:, None]
            offset = surplus / DEFAULT_STRENGTH
        A = laplacian(W) + sparse.diags(diagonal)
        if self.solver == "conjugate_gradient":
            return offset + conjugate_gradient(A, B, max_iter=self.max_iter)

        # In these units A's eigenvalues lie between 0 and 2.
        scale = (degree + diagonal)[:, None] ** -0.5
        A, B = scale_edges(A, scale[:, 0]), scale * B
        if self.solver == "spectral":
            _, basis = smoothest_eigenvectors(W, self.n_components, seed=self.random_state)
            inverse = np.linalg.pinv(basis.T @ (A @ basis), rtol=1e-5, hermitian=True)
            return offset + scale * (basis @ (inverse @ (basis.T @ B)))
        l1 = scale * float(strength * np.mean(y != UNLABELLED)) if self.penalty == "l1" else None
        return offset + scale * descend(A, B, self.solver, self.max_iter, l1)


def poisson_sources(y: np.ndarray, n_classes: int) -> np.ndarray:
    """Each labelled row's one-hot label less the mean label; zero on the other rows."""
    sources, labelled = one_hot(y, n_classes), y != UNLABELLED
    sources[labelled] -= sources[labelled].mean(axis=0)
    return sources
