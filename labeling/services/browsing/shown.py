"""The label or suggestion that may be shown for each row. Every list, filter and map starts here,
so none of them can give away what is blind.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import Aggregate, F, IntegerField, QuerySet, TextField, Value
from django.db.models.functions import Cast, Coalesce, Round

from labeling.models import Dataset, Item
from labeling.services.blindness import blindness_of
from labeling.services.browsing.rows import Rows, rows_of
from labeling.services.suggestions import shown_suggestions

SOURCES = Item.Source.values
OPEN, HUMAN, ACCEPTED, UNCLEAR = map(SOURCES.index, ["open", "human", "accepted", "unclear"])


@dataclass(frozen=True)
class Shown:
    rows: Rows
    sources: np.ndarray
    """Positions in `SOURCES`."""
    class_ids: np.ndarray
    """The label or, on an open row, the suggestion; 0 for neither."""
    confidence: np.ndarray
    """NaN unless that is an accepted label or a suggestion."""
    withheld: np.ndarray
    asked_blind: np.ndarray
    auditing: bool


def shown_of(dataset: Dataset) -> Shown:
    rows = rows_of(dataset)
    guesses = shown_suggestions(dataset)
    place = rows.place_in(guesses.groups)
    class_ids = np.append(guesses.class_ids, 0)[place]
    confidence = np.append(guesses.confidence.astype(float).round(3), np.nan)[place]
    sources = np.full(len(rows), OPEN)

    ids, labels, thousandths = _accepted_now(dataset)
    at = rows.of_ids(ids)
    known = at >= 0  # The others arrived during this request.
    sources[at[known]], class_ids[at[known]] = ACCEPTED, labels[known]
    confidence[at[known]] = thousandths[known] / 1000

    ids, labels = _answered_now(dataset)
    at = rows.of_ids(ids)
    at, labels = at[at >= 0], labels[at >= 0]
    sources[at], class_ids[at], confidence[at] = np.where(labels, HUMAN, UNCLEAR), labels, np.nan

    blindness = blindness_of(dataset)
    asked_blind = rows.among(blindness.asked_blind)
    predicted = (sources == OPEN) | (sources == ACCEPTED)
    withheld = asked_blind | (predicted & rows.among(blindness.drawable))
    withheld |= ~predicted & rows.among(blindness.asked)
    class_ids[withheld], confidence[withheld] = 0, np.nan
    return Shown(rows, sources, class_ids, confidence, withheld, asked_blind, blindness.auditing)


def count_labels(dataset: Dataset) -> tuple[dict[int, int], dict[int, int]]:
    """By class id, how many items have a human label, and how many an accepted one."""
    ids, labels, _ = _accepted_now(dataset)
    answered, human = _answered_now(dataset)
    return _tally(human), _tally(labels[~np.isin(ids, answered)])


def _tally(labels: np.ndarray) -> dict[int, int]:
    values, counts = np.unique(labels, return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))


class _Joined(Aggregate):
    function = "GROUP_CONCAT"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        template = "STRING_AGG((%(expressions)s)::text, ',')"
        return self.as_sql(compiler, connection, template=template)


def integers(rows: QuerySet[Any], *columns: Any) -> list[np.ndarray]:
    """Each column, which has no nulls, as an array. As one text, it comes several times faster."""
    texts = rows.aggregate(**{f"column{n}": _Joined(each) for n, each in enumerate(columns)})
    return [np.fromstring(text or "", np.int64, sep=",") for text in texts.values()]


def _accepted_now(dataset: Dataset) -> list[np.ndarray]:
    """Also those that a human answer overrides, so that an answer leaves this cache alone."""
    valid = dataset.certificates.filter(withdrawn_at=None).values_list("id", flat=True)
    return _accepted(dataset, (dataset.created_at, dataset.classes_version), tuple(valid))


def _answered_now(dataset: Dataset) -> list[np.ndarray]:
    versions = dataset.items_version, dataset.classes_version, dataset.answers_version
    return _answered(dataset, (dataset.created_at, *versions))


@lru_cache(maxsize=4)
def _accepted(dataset: Dataset, version: object, certificates: tuple[int, ...]) -> list[np.ndarray]:
    items = dataset.items.filter(certificate__in=certificates)
    thousandths = Cast(Round(F("confidence") * 1000), IntegerField())
    return integers(items, "id", "accepted_label", thousandths)


@lru_cache(maxsize=4)
def _answered(dataset: Dataset, version: object) -> list[np.ndarray]:
    """Their ids and class ids, with 0 for "can't tell"."""
    items = dataset.items.visible().filter(source__in=[Item.Source.HUMAN, Item.Source.UNCLEAR])
    return integers(items, "id", Coalesce("human_label", Value(0), output_field=IntegerField()))
