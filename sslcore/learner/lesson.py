"""What a member of the portfolio learns from, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from sslcore.pool import Pool, Views

# Rows -> log-odds of each class that has an answer, on roughly their true scale.
Scorer: TypeAlias = Callable[[Views], np.ndarray]


@dataclass(frozen=True)
class Lesson:
    """Classes are numbered among those that have an answer, of which there are two or more."""

    pool: Pool
    labels: np.ndarray  # One for each item of the pool, -1 where there is no answer.
    rows: Views  # The answered items, then any synthetic rows.
    answers: np.ndarray  # One for each of `rows`.
    classes: int
    seed: int
    guess: np.ndarray | None = None  # For students: the other members' blend over the pool.

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)


def log_odds(proba: np.ndarray, doubt: float = 0.02) -> np.ndarray:
    """Logarithms, after moving a little of the mass so that no class is ruled out."""
    return np.log(proba + doubt / proba.shape[1], dtype=np.float32)
