"""A data set's human and accepted labels as arrays, which this process keeps up to date."""

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

import numpy as np
from django.db.models import (
    Aggregate,
    Case,
    F,
    IntegerField,
    Max,
    QuerySet,
    TextField,
    When,
)
from django.db.models.functions import Cast, Coalesce, Round

from labeling.models import Answer, Dataset, Item, LabelClass, User

UNCLEAR = 0
_UNANSWERED = -1
_ANSWERED = [Item.Source.HUMAN, Item.Source.UNCLEAR]
_ONE_BY_ONE = [how for how in Answer.How if how not in (Answer.How.BULK, Answer.How.IMPORTED)]


def accepted_labels(dataset: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Item ids, class ids and thousandths of confidence.

    Those that a human answer overrides are among them, so that an answer changes nothing here.
    """
    valid = dataset.certificates.filter(withdrawn_at=None).values_list("id", flat=True)
    archived = dataset.classes.filter(state=LabelClass.State.ARCHIVED).count()
    ids, labels, thousandths = _accepted(dataset, (dataset.created_at, archived), tuple(valid))
    for old, new in dataset.classes.exclude(merged_into=None).values_list("id", "merged_into"):
        labels = np.where(labels == old, new, labels)
    return ids, labels, thousandths


def human_labels(dataset: Dataset) -> np.ndarray:
    """Two rows: item ids, and class ids or `UNCLEAR`. Only what may have changed is read again."""
    memory = _memory(dataset, _era(dataset))
    known = memory.get("labels")
    if known is None or known.version < _version(dataset):
        known = memory["labels"] = _read(dataset, known)
    return known.labels


def count_labels(dataset: Dataset) -> tuple[dict[int, int], dict[int, int]]:
    """By class id, how many items have a human label, and how many an accepted one."""
    ids, accepted, _ = accepted_labels(dataset)
    answered, human = human_labels(dataset)
    return _tally(human), _tally(accepted[~np.isin(ids, answered)])


def answered_by(dataset: Dataset, name: str) -> np.ndarray:
    """The groups of a user's own answers, not of files they brought. Any other name is from
    another tool."""
    user = User.objects.filter(username=name).first()
    if user is None:
        return integers(dataset.answers.personal().standing().filter(author_name=name), "group")[0]
    # Asked for one author, SQLite would go through all of their bulk and imported answers.
    singles = dataset.answers.filter(how__in=_ONE_BY_ONE, undone_at=None)
    groups, authors = integers(singles, "group", Coalesce("author", 0, output_field=IntegerField()))
    bulks = dataset.bulks.filter(author=user, undone_at=None).order_by("id")
    in_bulk = _bulk_groups(dataset.created_at, tuple(bulks.values_list("id", flat=True)))
    return np.concatenate([groups[authors == user.pk], in_bulk])


def integers(rows: QuerySet[Any], *columns: Any) -> np.ndarray:
    """A row for each column, which has no nulls. As one text, it comes several times faster."""
    texts = rows.aggregate(**{f"column{n}": _Joined(each) for n, each in enumerate(columns)})
    return np.array([np.fromstring(text or "", np.int64, sep=",") for text in texts.values()])


class _Joined(Aggregate):
    function = "GROUP_CONCAT"
    output_field = TextField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        template = "STRING_AGG((%(expressions)s)::text, ',')"
        return self.as_sql(compiler, connection, template=template)


@dataclass(frozen=True)
class _Known:
    version: tuple[int, int]
    last_answer: int
    last_undo: datetime
    labels: np.ndarray


def _era(dataset: Dataset) -> object:
    """Changes when all must be read again: after a merge or archiving, or in another database."""
    retired = dataset.classes.filter(state__in=[LabelClass.State.MERGED, LabelClass.State.ARCHIVED])
    return dataset.created_at, retired.count()


def _version(dataset: Dataset) -> tuple[int, int]:
    return dataset.items_version, dataset.answers_version


def _read(dataset: Dataset, known: _Known | None) -> _Known:
    # First, so that an answer given during the read is read again the next time.
    last_answer = dataset.answers.aggregate(last=Max("id", default=0))["last"]
    singles = dataset.answers.filter(how__in=_ONE_BY_ONE)
    latest = Max("undone_at", default=dataset.created_at)
    last_undo = max(each.aggregate(last=latest)["last"] for each in (singles, dataset.bulks))

    items = dataset.items.visible()
    label = Case(
        When(source__in=_ANSWERED, then=Coalesce("human_label", UNCLEAR)),
        default=_UNANSWERED,
        output_field=IntegerField(),
    )
    if known is None:
        labels = integers(items.filter(source__in=_ANSWERED), "id", label)
    else:
        undone = dataset.bulks.filter(undone_at__gt=known.last_undo)
        # An import's rows are written before it completes, so their ids do not tell their time.
        imported = dataset.imports.filter(sequence__gt=known.version[0])
        touched = (
            dataset.answers.filter(pk__gt=known.last_answer)
            .values("group")
            .union(
                singles.filter(undone_at__gt=known.last_undo).values("group"),
                Answer.objects.filter(bulk__in=undone).values("group"),
                Answer.objects.filter(origin__in=imported).values("group"),
                Item.objects.filter(origin__in=imported, source__in=_ANSWERED).values("group"),
                dataset.doubts.conflicts().values("group"),  # A job changes their consensus.
                all=True,
            )
        )
        fresh = integers(items.filter(group__in=touched), "id", label)
        kept = known.labels.compress(~np.isin(known.labels[0], fresh[0]), axis=1)
        labels = np.hstack([kept, fresh[:, fresh[1] != _UNANSWERED]])
    return _Known(_version(dataset), last_answer, last_undo, _by_id(labels))


@lru_cache(maxsize=4)
def _memory(dataset: Dataset, version: object) -> dict[str, _Known]:
    return {}


@lru_cache(maxsize=4)
def _accepted(dataset: Dataset, version: object, certificates: tuple[int, ...]) -> np.ndarray:
    items = Item.objects.scan(dataset).filter(certificate__in=certificates)
    thousandths = Cast(Round(F("confidence") * 1000), IntegerField())
    return _by_id(integers(items, "id", "accepted_label", thousandths))


@lru_cache(maxsize=4)
def _bulk_groups(created_at: object, bulks: tuple[int, ...]) -> np.ndarray:
    return integers(Answer.objects.filter(bulk__in=bulks), "group")[0]


def _by_id(columns: np.ndarray) -> np.ndarray:
    """Ascending ids are found among the rows many times faster."""
    return columns.take(np.argsort(columns[0], kind="stable"), axis=1)


def _tally(labels: np.ndarray) -> dict[int, int]:
    values, counts = np.unique(labels, return_counts=True)
    return dict(zip(values.tolist(), counts.tolist(), strict=True))
