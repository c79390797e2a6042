"""A catalog method as a member of the portfolio, on the view of the items that suits it."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from sslcore import catalog
from sslcore.arrays import Matrix, in_blocks
from sslcore.graphs import transition_matrix
from sslcore.inductive.base import training_rows
from sslcore.learner.lesson import Lesson, Scorer, log_odds
from sslcore.pool import Views

_ON_WORDS = ("naive_bayes",)
_BLOCK = 8192


@dataclass(frozen=True)
class _Input:
    view: str

    def __call__(self, views: Views) -> Matrix:
        if self.view == "both":
            return sparse.hstack([views.dense, views.words], "csr")
        if self.view == "pixels":
            assert views.pixels is not None
            return views.pixels.reshape(len(views), -1) / np.float32(255)
        return getattr(views, self.view)


def fit_method(
    name: str, lesson: Lesson, *, limit: int | None = None, effort: int = 1, **settings: Any
) -> Scorer:
    """Fit on the answered items and at most `limit` others.

    `effort` multiplies a deep method's steps. `settings` that the method lacks are left out.
    """
    pool, estimator = lesson.pool, catalog.load(name)()
    known, views, inputs = estimator.get_params(), pool.views, _Input("dense")
    if "views" in known and pool.embedded and views.words is not None:
        inputs, width = _Input("both"), views.shape[1]
        settings["views"] = [slice(width), slice(width, None)]
    elif name in _ON_WORDS and pool.kind == "text":
        inputs = _Input("words")
    elif "image_shape" in known and views.pixels is not None and not _on_graph(name):
        inputs, settings["image_shape"] = _Input("pixels"), views.pixels.shape[1:]
    if catalog.METHODS[name].deep:
        settings["steps"] = effort * known["steps"]
    settings["random_state"] = lesson.seed
    estimator.set_params(**{key: settings[key] for key in settings.keys() & known.keys()})

    if limit is not None and np.sum(lesson.labels < 0) > limit:
        rows = training_rows(lesson.labels >= 0, limit, np.random.default_rng(lesson.seed))
        estimator.fit(inputs(views[rows]), lesson.labels[rows])
    elif _on_graph(name):
        estimator.fit(inputs(views), lesson.labels, graph=pool.graph)
        return partial(
            _by_links, estimator.label_distributions_, estimator.classes_, lesson.classes
        )
    else:
        estimator.fit(inputs(views), lesson.labels)
    return partial(_by_estimator, estimator, inputs, lesson.classes)


def _on_graph(name: str) -> bool:
    return catalog.METHODS[name].uses_graph


def _by_links(fitted: np.ndarray, known: np.ndarray, classes: int, views: Views) -> np.ndarray:
    """Items that joined the pool after the fit have no say."""
    links = views.links
    if links.shape[1] > len(fitted):
        links = transition_matrix(links[:, : len(fitted)])
    return _scores(links @ fitted, known, classes)


def _by_estimator(estimator: Any, inputs: _Input, classes: int, views: Views) -> np.ndarray:
    proba = in_blocks(lambda rows: estimator.predict_proba(inputs(rows)), views, _BLOCK)
    return _scores(proba, estimator.classes_, classes)


def _scores(proba: np.ndarray, known: np.ndarray, classes: int) -> np.ndarray:
    """A class that only synthetic rows have is unknown to the estimator."""
    full = np.zeros((len(proba), classes), np.float32)
    full[:, known] = proba
    return log_odds(full)
