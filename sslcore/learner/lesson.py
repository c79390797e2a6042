"""What a member of the portfolio learns from, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Self, TypeAlias

import numpy as np

from sslcore.base import one_hot
from sslcore.features.projection import sample_rows
from sslcore.pool import Pool, Views
from sslcore.state import seen_classes

_GUESSED = 4000

# Rows -> log-odds of each class that has an answer, on roughly their true scale.
# A model file pickles it, so it is no closure.
Scorer: TypeAlias = Callable[[Views], np.ndarray]
Scores: TypeAlias = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Lesson:
    """Classes are numbered among those that have an answer, of which there are two or more."""

    pool: Pool
    labels: np.ndarray  # One for each item of the pool, -1 where there is no answer.
    rows: Views  # The answered items, then any synthetic rows.
    answers: np.ndarray  # One for each of `rows`.
    classes: int
    seed: int
    # For students: some open items, and the other members' blend for them.
    guessed: np.ndarray | None = None
    guess: np.ndarray | None = None

    @classmethod
    def of(
        cls,
        pool: Pool,
        labels: np.ndarray,
        classes: int,
        seed: int,
        synthetic: tuple[Views, np.ndarray] | None = None,
    ) -> tuple[Self, np.ndarray]:
        """The lesson in these labels, and which of the classes have an answer."""
        rows, answers = pool.views[np.flatnonzero(labels >= 0)], labels[labels >= 0]
        if synthetic is not None:
            rows, answers = rows + synthetic[0], np.r_[answers, synthetic[1]].astype(np.int64)
        seen = seen_classes(answers, classes)
        number = np.r_[np.cumsum(seen) - 1, -1]  # The last entry keeps -1 as it is.
        return cls(pool, number[labels], rows, number[answers], int(seen.sum()), seed), seen

    def sample(self, size: int, limit: int) -> np.ndarray:
        return sample_rows(size, limit, np.random.default_rng(self.seed))

    def at_most(self, limit: int) -> tuple[Views, np.ndarray]:
        """About `limit` of the rows with their answers, every class among them."""
        if len(self.rows) <= limit:
            return self.rows, self.answers
        firsts = np.unique(self.answers, return_index=True)[1]
        chosen = np.union1d(self.sample(len(self.rows), limit), firsts)
        return self.rows[chosen], self.answers[chosen]

    def with_teacher(self, blend: Callable[[Scores], np.ndarray], scores: Scores) -> Self:
        items = np.flatnonzero(self.labels < 0)
        items = items[self.sample(len(items), _GUESSED)]
        guess = blend({name: each[items] for name, each in scores.items()})
        return replace(self, guessed=items, guess=guess)

    def with_guesses(self, power: float) -> tuple[Views, np.ndarray, np.ndarray]:
        """Some rows of each sort, their class probabilities, and which are answered.

        An open item's probabilities are the guess, sharpened by `power`.
        """
        assert self.guessed is not None and self.guess is not None
        items, guess = self.guessed, self.guess**power
        rows, answers = self.at_most(_GUESSED)
        proba = np.vstack(
            [guess / guess.sum(axis=1, keepdims=True), one_hot(answers, self.classes)]
        )
        return self.pool.views[items] + rows, proba, np.arange(len(proba)) >= len(items)


def log_odds(proba: np.ndarray, doubt: float = 0.02) -> np.ndarray:
    """Logarithms, after moving a little of the mass so that no class is ruled out."""
    return np.log(proba + doubt / proba.shape[1], dtype=np.float32)
