"""The safe semi-supervised SVM (Li and Zhou 2015; survey 6.1.1).

Several low-density separators may fit the labels, and an S3VM stakes everything on one. S4VM
finds many, and leaves the supervised SVM only where that pays whichever of them is the truth.

Assumes that one of the separators is right.
Departure: the separators are the better of several S3VMs from perturbed starts, not from
sampled labellings. The max-min problem is solved through its dual, a weight for each separator,
which also covers new rows. The departures of `s3vm` apply too.
"""

import numpy as np

from sslcore.inductive.intrinsic.margin.s3vm import S3VM, margin_probabilities
from sslcore.inductive.linear import fit_linear

N_STARTS = 8
SLACK = 1.5  # A separator whose objective is more times the best one's is not low-density.
RISK = 3  # A right label made wrong costs as much as this many wrong ones made right.


class S4VM(S3VM):
    def _train(self, X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> None:
        self.weights_ = self._supervised(X, y)
        found, loss = [self._anneal(X, y, self.weights_)], self._loss(y, 1)
        for _ in range(N_STARTS - 1):
            # A mix of rows points along the directions in which the rows are spread out.
            push = X.T @ rng.standard_normal((len(y), len(self.classes_)), dtype=np.float32)
            start = self.weights_ + push * (0.5 / (np.std(X @ push) or 1))
            found.append(fit_linear(X, loss, start, steps=40))
        costs = np.array(
            [loss(X @ weights)[0] + np.vdot(weights, weights) / 2 for weights in found]
        )
        self.separators_ = np.array(found)[costs <= SLACK * costs.min()]
        supervised, *separators = (scores.argmax(axis=1) for scores in self._all_scores(X[y < 0]))
        self.trust_ = safest_trust(supervised, np.array(separators), len(self.classes_))

    def _all_scores(self, X: np.ndarray) -> list[np.ndarray]:
        return [X @ weights + self.intercept_ for weights in (self.weights_, *self.separators_)]

    def _score(self, X: np.ndarray) -> np.ndarray:
        scores = np.array(self._all_scores(X))
        votes = scores.argmax(axis=2)
        labels = best_reply(votes[0], votes[1:], self.trust_, len(self.classes_))
        # The probabilities are those of the models that voted for the chosen label.
        backers = (votes == labels)[:, :, None]
        return margin_probabilities((scores * backers).sum(axis=0) / backers.sum(axis=0))


def best_reply(
    supervised: np.ndarray, separators: np.ndarray, trust: np.ndarray, n_classes: int
) -> np.ndarray:
    """The labels with the most gain expected, if each separator is the truth by its `trust`."""
    rows, support = np.arange(len(supervised)), np.zeros((len(supervised), n_classes))
    for weight, labels in zip(trust, separators, strict=True):
        support[rows, labels] += weight
    support[rows, supervised] = RISK * support[rows, supervised] + 1e-9
    return support.argmax(axis=1)


def safest_trust(supervised: np.ndarray, separators: np.ndarray, n_classes: int) -> np.ndarray:
    """The trust whose best reply gains most in the worst case; zero if none gains at all."""
    disputed = (separators != supervised).any(axis=0)
    supervised, separators = supervised[disputed], separators[:, disputed]
    trust = np.ones(len(separators))
    best, best_gain = np.zeros_like(trust), 0
    for step in range(1, 201):
        labels = best_reply(supervised, separators, trust / trust.sum(), n_classes)
        outcomes = 1 * (labels == separators) - RISK * (supervised == separators)
        gains = outcomes[:, labels != supervised].sum(axis=1)
        if gains.min() > best_gain:
            best, best_gain = trust / trust.sum(), gains.min()
        trust *= np.exp((gains.min() - gains) / (np.ptp(gains) or 1) / np.sqrt(step))
    return best
