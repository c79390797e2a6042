"""Labelling a selection at once. Such labels train the model and are never audit evidence."""

from collections.abc import Sequence

from django.db import connection
from django.utils import timezone

from labeling.errors import BadInput, NotFound, TooLarge
from labeling.models import Answer, Dataset, Item, User
from labeling.models.answers import Bulk
from labeling.services import queries
from labeling.services.access import Role, author, locked, require
from labeling.services.classes import find_class
from labeling.services.labels import chunks, forget_doubts, labels_changed

MOST_ITEMS = 100_000


def label_items(*, user: User, dataset: Dataset, item_ids: Sequence[int], label: str) -> Bulk:
    """Identical items get the label too. It replaces any earlier one, and uses no budget."""
    require(user, dataset, Role.REVIEWER)
    wanted = set(item_ids)
    if not wanted:
        raise BadInput("Select at least one item.")
    if len(wanted) > MOST_ITEMS:
        raise TooLarge(f"That is {len(wanted):,} items; label at most {MOST_ITEMS:,} at once.")
    with locked(dataset):
        chosen = find_class(dataset, label)
        groups: dict[int, int] = {}
        for chunk in chunks(sorted(wanted)):
            groups.update(dataset.items.visible().filter(pk__in=chunk).values_list("id", "group"))
        if missing := wanted - groups.keys():
            raise BadInput(f"There is no item {min(missing)} in this data set. Nothing changed.")
        bulk = dataset.bulks.create(author=author(user), label=chosen, count=len(wanted))
        items = {group: item for item, group in groups.items()}
        _store_answers(bulk, items)
        queries.withdraw(dataset, list(items))
        forget_doubts(dataset, items)
        labels_changed(dataset, list(items))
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
            groups = list(bulk.answers.values_list("group", flat=True))
            forget_doubts(dataset, groups)
            labels_changed(dataset, groups)
    return bulk


def _store_answers(bulk: Bulk, items: dict[int, int]) -> None:
    """One statement a chunk; making a model of each row would hold the lock ten times as long."""
    statement = f"""
        INSERT INTO {Answer._meta.db_table}
            (item_id, "group", dataset_id, label_id, author_id,
            created_at, bulk_id, how, author_name)
        SELECT item.id, item."group", bulk.dataset_id, bulk.label_id, bulk.author_id,
            bulk.created_at, bulk.id, '{Answer.How.BULK}', ''
        FROM {Item._meta.db_table} item, {Bulk._meta.db_table} bulk
        WHERE bulk.id = {bulk.pk:d} AND item.id IN
    """
    with connection.cursor() as cursor:
        for chunk in chunks(items.values()):
            cursor.execute(f"{statement} ({', '.join(['%s'] * len(chunk))})", chunk)
