"""The portfolio: who takes part in a round, and with what weight before there is any evidence."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sslcore.learner import baselines, metric, students
from sslcore.learner.lesson import Lesson, Scorer
from sslcore.learner.methods import fit_method

ALWAYS = {"label_spreading": 0.7, "poisson": 1.0}  # Catalog methods, with their priors.
_SOME_ANSWERS = 40
_GRAPH_WORK = 1e10  # For a new graph each round: 17,000 items of 16 columns, or 9,000 of 100.


@dataclass(frozen=True)
class Member:
    name: str
    fit: Callable[[Lesson], Scorer]
    prior: float = 1.0
    supervised: bool = False
    student: bool = False  # Fitted last, with the others' blend as a guess.
    guest: bool = False  # Fitted outside the round, with fewer labels.
    portable: bool = True  # Another process that has the pool can fit it.


def portfolio(lesson: Lesson) -> list[Member]:
    """A member sits out where it would cost too much, or has too few answers to work with."""
    kind, classes = lesson.pool.kind, lesson.classes
    members = [
        Member("kernel_ridge", baselines.kernel_ridge, supervised=True),
        Member("logistic", baselines.logistic, 0.5, supervised=True),
        Member("smoothed_ridge", partial(baselines.kernel_ridge, view="smooth")),
        *(from_catalog(name, prior) for name, prior in ALWAYS.items()),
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
    return Member(name, partial(fit_method, name), prior)
