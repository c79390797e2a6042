"""Labelling a selection at once. Such labels train the model and are never audit evidence."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from labeling.errors import BadInput, NotFound, TooLarge
from labeling.models import Answer, Dataset, Item, LabelClass, User
from labeling.models.answers import Bulk
from labeling.services import queries
from labeling.services.access import Role, author, locked, require
from labeling.services.classes import find_class
from labeling.services.inserts import among
from labeling.services.labels import forget_doubts, labels_changed, look_for_mistakes

MOST_ITEMS = 100_000
Source = Item.Source


def label_items(*, user: User, dataset: Dataset, item_ids: Sequence[int], label: str) -> Bulk:
    """Identical items get the label too. It replaces any earlier one, and uses no budget."""
    require(user, dataset, Role.REVIEWER)
    wanted = set(item_ids)
    if not wanted:
        raise BadInput("Select at least one item.")
    if len(wanted) > MOST_ITEMS:
        raise TooLarge(f"That is {len(wanted):,} items; label at most {MOST_ITEMS:,} at once.")
    # Items never change, so the lock can wait.
    selected = Item.objects.visible().filter(pk__in=among(sorted(wanted)))
    found = selected.values_list("id", "dataset", "group")
    groups = {item: group for item, owner, group in found if owner == dataset.pk}
    if missing := wanted - groups.keys():
        raise BadInput(f"There is no item {min(missing)} in this data set. Nothing changed.")
    items = {group: item for item, group in groups.items()}
    with locked(dataset):
        chosen = find_class(dataset, label)
        bulk = dataset.bulks.create(author=author(user), label=chosen, count=len(wanted))
        _store_answers(bulk, sorted(items.values()))
        queries.withdraw(dataset, _groups_in(dataset.queries.all(), bulk))
        forget_doubts(dataset, _groups_in(dataset.doubts.all(), bulk))
        # It replaces whatever was said before, so no group's answers need weighing.
        rows = dataset.items.visible().filter(group__in=bulk.answers.values("group"))
        _move(dataset, rows, Source.HUMAN, chosen)
        dataset.answers_version += len(items)
        labels_changed(dataset, [])
    return bulk


def undo_bulk(*, user: User, dataset: Dataset, bulk_id: int) -> Bulk:
    """Its items go back to what their other answers say. Safe to send twice."""
    require(user, dataset, Role.REVIEWER)
    with locked(dataset):
        bulk = dataset.bulks.filter(pk=bulk_id).first()
        if bulk is None:
            raise NotFound("There is no such bulk labelling.")
        if bulk.undone_at is None:
            bulk.undone_at = timezone.now()
            bulk.save(update_fields=["undone_at"])
            bulk.answers.update(undone_at=bulk.undone_at)
            forget_doubts(dataset, _groups_in(dataset.doubts.all(), bulk))
            others = set(_groups_in(dataset.answers.filter(undone_at=None), bulk))
            alone = list(set(bulk.answers.values_list("group", flat=True)) - others)
            rows = dataset.items.visible().filter(group__in=among(alone))
            _move(dataset, rows.filter(certificate=None), Source.OPEN, None)
            _move(dataset, rows.exclude(certificate=None), Source.ACCEPTED, None)
            dataset.answers_version += len(alone)
            labels_changed(dataset, list(others))
    return bulk


def _groups_in(rows: QuerySet[Any], bulk: Bulk) -> list[int]:
    mine = rows.filter(group__in=bulk.answers.values("group"))
    return list(mine.values_list("group", flat=True))


def _move(dataset: Dataset, rows: QuerySet[Item], source: Source, label: LabelClass | None) -> None:
    """Give them all one source and label, and keep the data set's counts in step."""
    was_open = dataset.open_count
    before = dict(rows.values_list("id", "source"))
    Item.objects.filter(pk__in=among(sorted(before))).update(source=source, human_label=label)
    moved = Counter({source.value: len(before)})
    moved.subtract(before.values())
    dataset.human_count += moved[Source.HUMAN]
    dataset.accepted_count += moved[Source.ACCEPTED]
    dataset.unclear_count += moved[Source.UNCLEAR]
    if was_open and not dataset.open_count:  # No round follows that could ask for this.
        look_for_mistakes(dataset)


def _store_answers(bulk: Bulk, items: list[int]) -> None:
    """One statement; making a model of each row would hold the lock ten times as long."""
    listed = among(items)
    statement = f"""
        INSERT INTO {Answer._meta.db_table}
            (item_id, "group", dataset_id, label_id, author_id,
            created_at, bulk_id, how, author_name)
        SELECT item.id, item."group", bulk.dataset_id, bulk.label_id, bulk.author_id,
            bulk.created_at, bulk.id, '{Answer.How.BULK}', ''
        FROM {Item._meta.db_table} item, {Bulk._meta.db_table} bulk
        WHERE bulk.id = {bulk.pk:d} AND item.id IN ({listed.sql})
    """
    with connection.cursor() as cursor:
        cursor.execute(statement, listed.params)
