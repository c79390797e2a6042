"""Multinomial naive Bayes fitted by EM (Nigam, McCallum, Thrun and Mitchell 2000; survey 6.4.1).

Each class draws words from its own distribution. EM alternates between guessing the unlabelled
texts' classes and counting their words, so it learns words that no labelled text contains.

Assumes word counts or weights, and about one topic a class.
Departure: features that are not words (some negative, or most not zero) are centred and split
into a "more" word and a "less" word, so that the method runs on any data. EM takes a fixed
number of steps. Every class's counts are scaled to the same total before `alpha` is added, as
smoothing would otherwise flatten the small classes and EM would hand their rows to the largest.
"""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import normalize

from sslcore.arrays import Matrix, density
from sslcore.base import one_hot
from sslcore.inductive.base import InductiveClassifier
from sslcore.inductive.linear import log_probabilities

LENGTH_OF_OTHER_ROWS = 30


class NaiveBayesEM(InductiveClassifier):
    """An unlabelled row counts `unlabelled_weight` of a labelled one, the paper's lambda."""

    def __init__(
        self,
        *,
        alpha: float = 0.3,
        unlabelled_weight: float = 0.1,
        max_iter: int = 10,
        max_unlabelled: int = 20_000,
        random_state: int | None = 0,
    ) -> None:
        super().__init__(max_unlabelled=max_unlabelled, random_state=random_state)
        self.alpha = alpha
        self.unlabelled_weight = unlabelled_weight
        self.max_iter = max_iter

    def _features(self) -> Any:
        return WordCounts()

    def _train(self, X: Matrix, y: np.ndarray, rng: np.random.Generator) -> None:
        shares = one_hot(y)
        for _ in range(self.max_iter + 1):
            counts = X.T @ shares
            totals = counts.sum(axis=0)
            counts = counts * (totals.mean() / np.where(totals > 0, totals, 1)) + self.alpha
            self.log_words_ = np.log(counts / counts.sum(axis=0))
            self.log_prior_ = np.log(shares.sum(axis=0) + 1)
            shares[y < 0] = self.unlabelled_weight * self._score(X)[y < 0]

    def _score(self, X: Matrix) -> np.ndarray:
        return np.exp(log_probabilities(X @ self.log_words_ + self.log_prior_))


class WordCounts(TransformerMixin, BaseEstimator):
    """Non-negative counts. As in the paper, every text is scaled to the same length.

    That length is the mean number of distinct words, so weights such as TF-IDF count like words.
    """

    def fit(self, X: Matrix, y: object = None) -> Self:
        self.are_words_ = X.min() >= 0 and density(X) <= 0.5 and X.shape[1] > 1
        self.centre_ = 0 if self.are_words_ or sparse.issparse(X) else X.mean(axis=0)
        self.length_ = density(X) * X.shape[1] if self.are_words_ else LENGTH_OF_OTHER_ROWS
        return self

    def transform(self, X: Matrix) -> Matrix:
        X = (self.length_ * normalize(X - self.centre_, "l1")).astype(np.float32)
        more, less = (abs(X) + X) * 0.5, (abs(X) - X) * 0.5
        if self.are_words_:
            return more
        return sparse.hstack([more, less], "csr") if sparse.issparse(X) else np.hstack([more, less])
