"""Search, filters and order. For reviewers and owners, since it shows everyone's answers."""

from dataclasses import dataclass
from datetime import timedelta

import numpy as np
from django.db.models import Q
from django.utils import timezone

from labeling.errors import BadInput, Conflict, NotFound
from labeling.models import Dataset, Job, User
from labeling.services import jobs
from labeling.services.access import Role, locked, require
from labeling.services.browsing import atlas
from labeling.services.browsing.rows import ON_THE_SPOT, search, unindexed
from labeling.services.browsing.shown import SOURCES, Shown, shown_of
from labeling.services.browsing.stored import answered_by, integers
from labeling.services.browsing.words import words_of
from labeling.services.classes import find_class

ORDERS = ["oldest", "newest", "least_confident", "most_confident"]
MOST_ALIKE = 200
PREPARE_AGAIN_AFTER = timedelta(minutes=1)


@dataclass(frozen=True)
class Filters:
    """An item must pass all that are set."""

    q: str = ""
    label: str = ""
    source: str = ""
    annotator: str = ""
    flagged: bool | None = None
    confidence_from: float | None = None
    confidence_to: float | None = None
    area: tuple[int, int, int, int] | None = None
    """Left, top, right and bottom on the map."""
    like: int | None = None
    """Keeps the `MOST_ALIKE` to this item, and by default orders them so."""
    order: str = ""


@dataclass(frozen=True)
class Found:
    shown: Shown
    rows: np.ndarray
    unsearched: int = 0
    """Items that the search missed because they are not indexed yet."""

    @property
    def ids(self) -> np.ndarray:
        return self.shown.rows.ids[self.rows]


def find(*, user: User, dataset: Dataset, filters: Filters) -> Found:
    require(user, dataset, Role.REVIEWER)
    prepare(dataset)
    shown = shown_of(dataset)
    kept, unsearched = _passing(dataset, shown, filters), 0
    if filters.q.strip():
        words = words_of(filters.q)
        if not words:
            raise BadInput("Search for letters or digits; other characters are not indexed.")
        kept &= search(dataset, words)
        unsearched = waiting if (waiting := unindexed(dataset)) > ON_THE_SPOT else 0
    rows = np.flatnonzero(kept)
    if filters.like:
        rows = _most_alike(dataset, shown, rows, filters.like)
    return Found(shown, _ordered(shown, rows, filters.order), unsearched)


def find_one(*, user: User, dataset: Dataset, item_id: int) -> Found:
    require(user, dataset, Role.REVIEWER)
    shown = shown_of(dataset)
    return Found(shown, np.array([_row_of(shown, item_id)]))


def prepare(dataset: Dataset) -> None:
    """Have the index and the map brought up to date. Only those who browse pay for them."""
    if not unindexed(dataset) and not atlas.atlas_is_due(dataset):
        return
    # A job that has just failed would fail again, for every page that is opened.
    last_round = dataset.rounds.values_list("finished_at", flat=True).last()
    since = max(timezone.now() - PREPARE_AGAIN_AFTER, last_round or dataset.created_at)
    pending = Q(state__in=[Job.State.QUEUED, Job.State.RUNNING]) | Q(created_at__gt=since)
    if not dataset.jobs.filter(pending, kind=Job.Kind.MAP).exists():
        with locked(Dataset(pk=dataset.pk)):
            jobs.enqueue(dataset, Job.Kind.MAP)


def places_shown(dataset: Dataset, shown: Shown) -> np.ndarray:
    """An item that is asked blind has none: its neighbours' colours would be a prediction."""
    places = atlas.places_of(dataset, shown.rows)
    places[shown.asked_blind] = -1
    return places


def _passing(dataset: Dataset, shown: Shown, filters: Filters) -> np.ndarray:
    kept = np.ones(len(shown.rows), bool)
    if filters.label:
        kept &= shown.class_ids == find_class(dataset, filters.label).pk
    if filters.source:
        kept &= shown.sources == SOURCES.index(filters.source)
    if filters.confidence_from is not None:
        kept &= shown.confidence >= filters.confidence_from
    if filters.confidence_to is not None:
        kept &= shown.confidence <= filters.confidence_to
    if filters.annotator:
        kept &= shown.rows.among(answered_by(dataset, filters.annotator))
    if filters.flagged is not None:
        flags = dataset.doubts.open().flags()
        kept &= shown.rows.among(*integers(flags, "group")) == filters.flagged
    if filters.area:
        (x, y), (left, top, right, bottom) = places_shown(dataset, shown).T, filters.area
        kept &= (x >= max(left, 0)) & (x <= right) & (y >= top) & (y <= bottom)
    return kept


def _most_alike(dataset: Dataset, shown: Shown, rows: np.ndarray, item_id: int) -> np.ndarray:
    own = _row_of(shown, item_id)
    if shown.withheld[own]:
        raise Conflict("This item may be asked blind, and similar ones could sway the answer.")
    distances = atlas.distances_from(dataset, shown.rows, own)
    distances[own] = -1
    rows = rows[~shown.asked_blind[rows] & ~np.isnan(distances[rows])]
    if len(rows) > MOST_ALIKE:
        rows = np.sort(rows[np.argpartition(distances[rows], MOST_ALIKE)[:MOST_ALIKE]])
    return rows[np.argsort(distances[rows], kind="stable")]


def _ordered(shown: Shown, rows: np.ndarray, order: str) -> np.ndarray:
    if order in ("oldest", "newest"):
        return np.sort(rows)[:: 1 if order == "oldest" else -1]
    if not order:
        return rows
    confidence = shown.confidence[rows] * (1000 if order == "least_confident" else -1000)
    # Small integers sort in linear time. Rows without a confidence come last either way.
    keys = np.nan_to_num(confidence, nan=1001).round().astype(np.int16)
    return rows[np.argsort(keys, kind="stable")]


def _row_of(shown: Shown, item_id: int) -> int:
    row = int(shown.rows.of_ids(np.array([item_id]))[0]) if item_id < 2**63 else -1
    if row < 0:
        raise NotFound("There is no such item.")
    return row
