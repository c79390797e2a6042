"""Writing new items, whatever brought them: unseen in batches, then visible all at once."""

from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import TextField
from django.db.models.functions import Cast

from labeling.errors import Conflict
from labeling.files.pictures import Picture
from labeling.files.values import as_text, to_json
from labeling.models import Dataset, Import, Item, LabelClass
from labeling.services import classes, images, jobs, webhooks
from labeling.services.access import writing
from labeling.services.entries import Entries, Entry
from labeling.services.imported_answers import ImportedAnswers, NewAnswer
from labeling.services.inserts import among, insert_rows
from labeling.services.labels import CHUNK, relabel

# A batch keeps SQLite's one writer for a tenth of a second or two.
BATCH_ITEMS = 10_000
BATCH_BYTES = 12 * 1024**2

_INGESTION_LOCKS = 1

HUMAN, OPEN = Item.Source.HUMAN.value, Item.Source.OPEN.value


@dataclass(slots=True)
class NewItem:
    where: str
    """Its place in the user's terms, such as "Line 7"."""
    external_id: Any
    data: dict[str, Any]
    label: str | None = None
    picture: Picture | None = None
    answers: Sequence[NewAnswer] | None = None
    """Who said what, if the file tells. They then stand in for `label`."""


Batch = list[tuple[NewItem, Entry]]


class Ingestion:
    """One import in progress. `add` each of its `batches`, `finish` and `commit`, or `discard`.

    All but `batches` run inside `ingesting`. `commit` needs the data set locked too.
    """

    def __init__(
        self, dataset: Dataset, origin: Import, learned: Sequence[str], *, add_classes: bool
    ) -> None:
        self.dataset, self.origin, self.learned = dataset, origin, list(learned)
        self.answers = ImportedAnswers(dataset, origin, add_classes=add_classes)
        self.report: dict[str, Any] = {"added": 0, "duplicates": 0, "labelled": 0}
        self._groups = array("q")
        self._with_label = 0
        self._out_of_step: set[int] = set()

    def declare(self, names: Sequence[str]) -> None:
        """Make classes of names that the file lists, if it may bring classes at all."""
        for name in filter(None, names if self.answers.add_classes else ()):
            self.answers.class_id(name, "The list of classes")

    def batches(self, items: Iterable[NewItem]) -> Iterator[Batch]:
        entries = Entries(self.learned, self.origin.pk)
        batch, size = [], 0
        for new in items:
            entry = entries.of(new.external_id, new.data, new.picture)
            # The cells are in the entry's JSON. Freed now, they leave the processor's cache warm.
            bare = NewItem(new.where, new.external_id, {}, new.label, new.picture, new.answers)
            batch.append((bare, entry))
            size += len(entry.json) + (len(new.picture.content) if new.picture else 0)
            if size >= BATCH_BYTES or len(batch) == BATCH_ITEMS:
                yield self._with_images(batch)
                batch, size = [], 0
        if batch:
            yield self._with_images(batch)

    def add(self, batch: Batch) -> None:
        answers = self.answers
        known = self._stored([entry.key for _, entry in batch])
        answers.recall([entry.pk for entry in known.values()])
        fresh = []
        for new, entry in batch:
            item = known.setdefault(entry.key, entry)
            if item is entry:
                fresh.append((new.external_id, entry))
            else:
                self._check_repeat(new, entry, item)
            if new.label is not None:
                given = new.answers or [NewAnswer(new.label)]
                item.label = answers.take(item.key, item.group, item.label, given, new.where)
        self._insert(fresh)
        if keys := answers.keys:
            items = self.dataset.items.filter(key__in=among(keys))
            answers.store(dict(items.values_list("key", "id")))
        self._groups.extend([entry.group for _, entry in fresh])
        self._with_label += len([entry for _, entry in fresh if entry.label])
        self.report["added"] += len(fresh)
        self.report["duplicates"] += len(batch) - len(fresh)
        self.report["labelled"] = answers.labelled

    def finish(self) -> None:
        """What takes time in proportion to the import, and so is done before the lock."""
        identical = int(np.count_nonzero(np.diff(np.sort(self._groups)) == 0))
        self.report["identical"] = identical
        others = self.dataset.imports.exclude(sequence=None)
        alone = not (identical or self.report["duplicates"] or others.exists())
        self._out_of_step = self.answers.groups_out_of_step(alone=alone)

    def commit(self, columns: Sequence[dict[str, Any]]) -> dict[str, Any]:
        dataset, origin = self.dataset, self.origin
        learned = dataset.columns_with("feature") + dataset.columns_with("vector")
        if dataset.columns and learned != self.learned:
            raise Conflict("Another import set different columns meanwhile. Import again.")
        origin.sequence = dataset.items_version = dataset.items_version + 1
        origin.report = self.report
        origin.save(update_fields=["sequence", "report"])
        known = {(column["name"], column["role"]) for column in dataset.columns}
        dataset.columns += [each for each in columns if (each["name"], each["role"]) not in known]
        classes.activate(dataset, list(self.answers.classes.values()))
        dataset.item_count += self.report["added"]
        dataset.human_count += self._with_label
        answered = self.answers.groups_answered_before(np.asarray(self._groups))
        relabel(dataset, self._out_of_step | answered)
        dataset.answers_version += self.answers.labelled
        jobs.setup_changed(dataset)
        if origin.name:
            webhooks.emit(dataset, "import.done", file=origin.name, report=origin.report)
        return origin.report

    def _with_images(self, batch: Batch) -> Batch:
        if self.dataset.kind == Dataset.Kind.IMAGE:
            stored = self._stored([entry.key for _, entry in batch])
            needed = [
                (entry, new.picture)
                for new, entry in batch
                if new.picture and not (entry.key in stored and stored[entry.key].sequence)
            ]
            pictures = [(entry.group, picture) for entry, picture in needed]
            names = images.store_pictures(self.origin, pictures)
            for (entry, _), name in zip(needed, names, strict=True):
                entry.image = name
        return batch

    def _stored(self, keys: list[int]) -> dict[int, Entry]:
        json = Cast("data", TextField())
        fields = ("key", "group", json, "origin", "human_label", "origin__sequence", "id")
        items = self.dataset.items.filter(key__in=among(keys))
        return {row[0]: Entry(*row) for row in items.values_list(*fields)}

    def _check_repeat(self, new: NewItem, entry: Entry, twin: Entry) -> None:
        if not entry.has_data_of(twin):
            fault = "is already in use for an item with different data."
        elif twin.origin != self.origin.pk:
            fault = (
                "" if twin.sequence else "is part of an import that is still running. Try again."
            )
        else:
            label = new.label and not new.answers and self.answers.class_id(new.label, new.where)
            clashes = label and twin.label not in (None, label)
            fault = "comes twice, with different labels." if clashes else ""
        if fault:
            raise Conflict(f"{new.where}: the id {as_text(new.external_id)!r} {fault}")

    def _insert(self, fresh: list[tuple[Any, Entry]]) -> None:
        rows = [
            (
                None if name is None else to_json(name),
                entry.key,
                entry.json,
                entry.image,
                entry.group,
                HUMAN if entry.label else OPEN,
                entry.label,
            )
            for name, entry in fresh
        ]
        fields = ("external_id", "key", "data", "image", "group", "source", "human_label_id")
        insert_rows(Item(dataset_id=self.dataset.pk, origin_id=self.origin.pk), fields, rows)


@contextmanager
def ingesting(dataset: Dataset) -> Iterator[None]:
    """A transaction in which nobody else adds items. Enter it before locking the data set.

    On PostgreSQL people go on labelling meanwhile.
    """
    with writing():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                lock = [_INGESTION_LOCKS, dataset.pk % 2**31]
                cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", lock)
                # They would otherwise be checked at the end, with the data set locked.
                cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        yield


def discard(origin: Import, lock: Callable[[], AbstractContextManager[None]]) -> None:
    """Remove whatever an incomplete import has written. Annotators get their turn in between.

    `lock` locks the data set, and raises once this import is no longer the caller's to clear up.
    """
    for rows in (origin.answers.all(), origin.items.all()):
        while True:
            with lock():
                some = list(rows.filter(origin__sequence=None).values_list("id", flat=True)[:CHUNK])
                if not rows.model.objects.filter(pk__in=some).only("id").delete()[0]:
                    break
    with lock():
        if not Import.objects.filter(pk=origin.pk, sequence=None).exists():
            return
        pending = LabelClass.objects.filter(dataset=origin.dataset, state=LabelClass.State.PENDING)
        pending.filter(answers=None).delete()
        images.remove_pictures(origin)
