"""The portfolio: who takes part in a round, and with what weight before there is any evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression

from sslcore import catalog
from sslcore.learner.kernels import Kernel, tuned_ridge
from sslcore.learner.lesson import Lesson, Scorer, log_odds
from sslcore.pool import Pool, Views


@dataclass(frozen=True)
class Member:
    name: str
    fit: Callable[[Lesson], Scorer]
    prior: float = 1.0
    supervised: bool = False
    student: bool = False  # Fitted last, to the others' blend.


def portfolio(pool: Pool) -> list[Member]:
    members = [
        Member("kernel_ridge", partial(_ridge, "dense"), supervised=True),
        Member("logistic", _logistic, supervised=True),
        Member("smoothed_ridge", partial(_ridge, "smooth")),
        from_catalog("label_spreading"),
        from_catalog("poisson"),
    ]
    if pool.kind == "table":
        members.append(Member("forest", _forest, supervised=True))
    return members


def from_catalog(name: str, prior: float = 1.0) -> Member:
    return Member(name, partial(_catalog_method, name), prior)


def _catalog_method(name: str, lesson: Lesson) -> Scorer:
    pool, estimator = lesson.pool, catalog.load(name)()
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=lesson.seed)
    on_graph = catalog.METHODS[name].uses_graph
    estimator.fit(pool.views.dense, lesson.labels, **({"graph": pool.graph} if on_graph else {}))

    def score(views: Views) -> np.ndarray:
        proba = np.zeros((len(views), lesson.classes), np.float32)
        proba[:, estimator.classes_] = (
            views.links @ estimator.label_distributions_
            if on_graph
            else estimator.predict_proba(views.dense)
        )
        return log_odds(proba)

    return score


def _ridge(view: str, lesson: Lesson) -> Scorer:
    words = 0.0 if lesson.rows.words is None else 0.5
    return tuned_ridge(lesson, [Kernel(view, gamma, words) for gamma in (0.3, 1.0, 2.5)])


def _logistic(lesson: Lesson) -> Scorer:
    model = LogisticRegression(C=30, tol=1e-3).fit(lesson.rows.dense, lesson.answers)
    return lambda views: log_odds(model.predict_proba(views.dense), 1e-4)


def _forest(lesson: Lesson) -> Scorer:
    model = ExtraTreesClassifier(60, random_state=lesson.seed).fit(
        lesson.rows.dense, lesson.answers
    )
    return lambda views: 1.5 * log_odds(model.predict_proba(views.dense))
