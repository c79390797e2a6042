"""The portfolio: who takes part in a round, and with what weight before there is any evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from sslcore import catalog
from sslcore.learner import baselines, metric, students
from sslcore.learner.lesson import Lesson, Scorer, log_odds
from sslcore.pool import Views

_SOME_ANSWERS = 40
_GRAPH_WORK = 1e10  # For a new graph each round: 17,000 items of 16 columns, or 9,000 of 100.


@dataclass(frozen=True)
class Member:
    name: str
    fit: Callable[[Lesson], Scorer]
    prior: float = 1.0
    supervised: bool = False
    student: bool = False  # Fitted last, with the others' blend as a guess.


def portfolio(lesson: Lesson) -> list[Member]:
    """A member sits out where it would cost too much, or has too few answers to work with."""
    kind, classes = lesson.pool.kind, lesson.classes
    members = [
        Member("kernel_ridge", baselines.kernel_ridge, supervised=True),
        Member("logistic", baselines.logistic, 0.5, supervised=True),
        Member("smoothed_ridge", partial(baselines.kernel_ridge, view="smooth")),
        from_catalog("label_spreading", 0.7),
        from_catalog("poisson"),
        Member("self_taught_ridge", students.self_taught, 2, student=True),
    ]
    if kind != "text":
        members.append(Member("learned_metric", metric.metric_ridge, supervised=True))
    items, width = lesson.pool.views.shape
    if (
        kind != "text"
        and len(lesson.rows) >= _SOME_ANSWERS
        and items**2 * (width + 16) < _GRAPH_WORK
    ):
        members.append(Member("metric_graph", metric.metric_graph, 1.5))
    if kind != "text" and classes <= 30:
        narrow = partial(students.mixture, width=classes, steps=5)
        wide = partial(students.mixture, width=max(16, classes + 8), steps=3)
        members.append(Member("narrow_mixture", narrow, 0.7, student=True))
        members.append(Member("wide_mixture", wide, 1.5, student=True))
    if kind == "table":
        members.append(Member("forest", baselines.forest, 1.5, supervised=True))
    if kind == "table" and classes <= 6 and len(lesson.rows) >= _SOME_ANSWERS:
        members.append(Member("boosting", baselines.boosting, 1.5, supervised=True))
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
        # A class that only synthetic rows have is unknown to the estimator.
        proba = np.zeros((len(views), lesson.classes), np.float32)
        if on_graph:
            proba[:, estimator.classes_] = views.links @ estimator.label_distributions_
        else:
            proba[:, estimator.classes_] = estimator.predict_proba(views.dense)
        return log_odds(proba)

    return score
