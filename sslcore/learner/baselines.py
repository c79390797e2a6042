"""Supervised members: they see the answered rows and nothing else."""

import warnings
from functools import partial
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from sslcore.arrays import in_blocks
from sslcore.learner.kernels import (
    FEW_WORDS,
    TUNING_ROWS,
    WORDS,
    Kernel,
    leave_one_out,
    targets,
    tuned_ridge,
)
from sslcore.learner.lesson import Lesson, Scorer, log_odds
from sslcore.pool import Views

GAMMAS = (0.8, 1.6, 3.2)


def kernel_ridge(lesson: Lesson, view: str = "dense") -> Scorer:
    kernels = [Kernel(view, gamma, WORDS) for gamma in GAMMAS]
    if lesson.rows.words is not None:
        kernels.append(Kernel(view, 2.0, FEW_WORDS))
    return tuned_ridge(lesson, kernels)


def logistic(lesson: Lesson) -> Scorer:
    """Its penalty follows that of least squares, for which leave-one-out has a closed form."""
    rows, answers = lesson.at_most(TUNING_ROWS)
    _, ridge = leave_one_out(rows.dense @ rows.dense.T + 1, targets(answers, lesson.classes))
    rows, answers = lesson.at_most(max(2000, 400_000 // lesson.classes))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        warnings.filterwarnings("ignore", "The number of unique classes")
        model = LogisticRegression(C=12 / ridge, tol=1e-3, max_iter=50).fit(rows.dense, answers)
    return partial(_scores, model, doubt=1e-4)


def forest(lesson: Lesson) -> Scorer:
    # Every node of every tree holds a number for each class.
    rows, answers = lesson.at_most(min(15_000, 300_000 // lesson.classes))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        model = ExtraTreesClassifier(60, random_state=lesson.seed).fit(rows.dense, answers)
    return partial(_scores, model, doubt=0.02, sharpness=1.5)


def boosting(lesson: Lesson) -> Scorer:
    rows, answers = lesson.at_most(30_000)
    model = HistGradientBoostingClassifier(
        max_iter=50 if len(rows) < 1000 else 100,
        learning_rate=0.12,
        max_depth=4,
        min_samples_leaf=4,
        l2_regularization=2,
        max_features=0.3,
        max_bins=64 if len(rows) < 1000 else 255,
        early_stopping=False,
        random_state=lesson.seed,
    ).fit(rows.dense, answers)
    return partial(_scores, model, doubt=1e-3)


def _scores(model: Any, views: Views, *, doubt: float, sharpness: float = 1) -> np.ndarray:
    def scores(rows: np.ndarray) -> np.ndarray:
        return sharpness * log_odds(model.predict_proba(rows), doubt)

    return in_blocks(scores, views.dense, 16_384)
