"""Writing new items, whatever brought them: unseen in chunks, then visible all at once."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Count, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from labeling import limits
from labeling.errors import BadInput, Conflict
from labeling.files.pictures import Picture
from labeling.files.values import as_text, class_key, to_json
from labeling.models import Answer, Dataset, Import, Item, LabelClass
from labeling.services import classes, images, jobs, webhooks
from labeling.services.access import locked
from labeling.services.identity import Keys, canonical, group_of, spelling
from labeling.services.inserts import insert_rows
from labeling.services.labels import count_in, relabel

__all__ = ["Ingestion", "NewAnswer", "NewItem", "discard", "group_of"]

# The data set is locked while a batch is written: about a tenth of a second.
BATCH_ITEMS = 10_000
BATCH_BYTES = 4 * 1024**2

HUMAN, OPEN, IMPORTED = Item.Source.HUMAN.value, Item.Source.OPEN.value, Answer.How.IMPORTED


class NewAnswer(NamedTuple):
    label: str
    author: str = ""
    """A name from another tool, not an account."""
    time: datetime | None = None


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


@dataclass(slots=True)
class Prepared:
    new: NewItem
    key: str
    group: int
    json: str
    image: str = ""


@dataclass(slots=True)
class _Known:
    """An item that is stored, or comes earlier in this batch."""

    pk: int | None
    group: int
    data: dict[str, Any]
    label: int | None
    origin: int
    complete: int | None


class Ingestion:
    """One import in progress. `add` each of its `batches`, then `commit`; on failure, `discard`."""

    def __init__(
        self, dataset: Dataset, origin: Import, learned: Sequence[str], *, add_classes: bool
    ) -> None:
        self.dataset, self.origin, self.learned = dataset, origin, list(learned)
        self.add_classes = add_classes or not dataset.classes.active().exists()
        self.classes: dict[str, LabelClass] = {}
        self.report: dict[str, Any] = {"added": 0, "duplicates": 0, "labelled": 0}
        self._keys = Keys()

    def batches(self, items: Iterable[NewItem]) -> Iterator[list[Prepared]]:
        """This is the part of the work that needs no lock."""
        batch, size, learned = [], 0, self.learned
        for new in items:
            data, picture = new.data, new.picture
            group = group_of(
                picture.content if picture else [spelling(data.get(n)) for n in learned]
            )
            key = self._keys.of(new.external_id, data, group if picture else None)
            batch.append(prepared := Prepared(new, key, group, to_json(data)))
            size += len(prepared.json) + (len(picture.content) if picture else 0)
            if size >= BATCH_BYTES or len(batch) == BATCH_ITEMS:
                yield self._with_images(batch)
                batch, size = [], 0
        if batch:
            yield self._with_images(batch)

    def declare(self, names: Sequence[str]) -> None:
        """Make classes of names that the file lists, if it may bring classes at all."""
        with locked(self.dataset):
            for name in filter(None, names if self.add_classes else ()):
                self._class_of(name, "The list of classes")

    def add(self, batch: Sequence[Prepared]) -> None:
        with locked(self.dataset):
            known = self._known([each.key for each in batch])
            said = _Said(self.origin, [each.pk for each in known.values()])
            rows, answers = [], []
            for each in batch:
                new = each.new
                given = self._answers_of(new) if new.label is not None else []
                label = given[-1][0] if given else None
                if twin := known.get(each.key):
                    self._check_repeat(each, twin, label if new.answers is None else None)
                else:
                    twin = _Known(None, each.group, new.data, None, self.origin.pk, None)
                    known[each.key] = twin
                    name = None if new.external_id is None else to_json(new.external_id)
                    source = OPEN if label is None else HUMAN
                    rows.append((each.key, name, each.json, each.image, each.group, source, label))
                if given and (news := said.news(each.key, twin, given)):
                    answers += [(each.key, twin, *answer) for answer in news]
                    self.report["labelled"] += 1
            self._insert(rows, answers)
        self.report["added"] += len(rows)
        self.report["duplicates"] += len(batch) - len(rows)

    def commit(self, columns: Sequence[dict[str, Any]]) -> dict[str, Any]:
        dataset, origin = self.dataset, self.origin
        with locked(dataset):
            learned = dataset.columns_with("feature", "vector")
            if dataset.columns and sorted(learned) != sorted(self.learned):
                raise Conflict("Another import set different columns meanwhile. Import again.")
            origin.sequence = dataset.items_version = dataset.items_version + 1
            distinct = origin.items.aggregate(n=Count("group", distinct=True))["n"]
            origin.report = self.report | {"identical": self.report["added"] - distinct}
            origin.save(update_fields=["sequence", "report"])
            dataset.columns += [column for column in columns if column not in dataset.columns]
            classes.activate(dataset, list(self.classes.values()))
            count_in(dataset, origin.items.all())
            relabel(dataset, self._groups_out_of_step())
            dataset.answers_version += self.report["labelled"]
            jobs.setup_changed(dataset)
            if origin.name:
                webhooks.emit(dataset, "import.done", file=origin.name, report=origin.report)
        return origin.report

    def _with_images(self, batch: list[Prepared]) -> list[Prepared]:
        if self.dataset.kind == Dataset.Kind.IMAGE:
            stored = self._items([each.key for each in batch]).filter(origin__sequence__gt=0)
            have = set(stored.values_list("key", flat=True))
            for each in batch:
                if each.new.picture and each.key not in have:
                    picture, each.new.picture = each.new.picture, None
                    each.image = images.store_picture(
                        self.dataset, self.origin, each.group, picture
                    )
        return batch

    def _items(self, keys: list[str]) -> QuerySet[Item]:
        """The keys go as one parameter; the ORM would prepare each on its own."""
        if connection.vendor == "postgresql":
            return self.dataset.items.filter(key__in=RawSQL("SELECT unnest(%s::text[])", [keys]))
        listed = RawSQL("SELECT value FROM json_each(%s)", [to_json(keys)])
        return self.dataset.items.filter(key__in=listed)

    def _known(self, keys: list[str]) -> dict[str, _Known]:
        fields = ("key", "id", "group", "data", "human_label", "origin", "origin__sequence")
        return {key: _Known(*rest) for key, *rest in self._items(keys).values_list(*fields)}

    def _answers_of(self, new: NewItem) -> list[tuple[int, str, datetime | None]]:
        """Each person's last answer, as class id, name and time."""
        if new.answers is None:
            return [(self._class_of(new.label or "", new.where), "", None)]
        latest = {each.author[: limits.NAME_CHARACTERS]: each for each in new.answers}
        return [
            (self._class_of(each.label, new.where), author, each.time)
            for author, each in latest.items()
        ]

    def _class_of(self, label: str, where: str) -> int:
        if label not in self.classes:
            key = class_key(label)
            found = next((each for each in self.classes.values() if each.key == key), None)
            try:
                self.classes[label] = found or classes.find_class(self.dataset, label)
            except BadInput as error:
                if not self.add_classes:
                    hint = "Correct the label, or add the class first."
                    raise BadInput(f"{where}: {error} {hint}") from None
                self.classes[label] = classes.reserve_class(self.dataset, label)
        return self.classes[label].pk

    def _check_repeat(self, item: Prepared, twin: _Known, label: int | None) -> None:
        new = item.new
        name = f"{new.where}: the id {as_text(new.external_id)!r}"
        if twin.data != new.data and canonical(twin.data) != canonical(new.data):
            raise Conflict(f"{name} is already in use for an item with different data.")
        if twin.origin != self.origin.pk:
            if twin.complete is None:
                raise Conflict(f"{name} is part of an import that is still running. Try again.")
        elif label and twin.label not in (None, label):
            raise Conflict(f"{name} comes twice, with different labels.")

    def _insert(self, rows: list[tuple[Any, ...]], answers: list[tuple[Any, ...]]) -> None:
        ours = {"dataset_id": self.dataset.pk, "origin_id": self.origin.pk}
        fields = ("key", "external_id", "data", "image", "group", "source", "human_label_id")
        insert_rows(Item(**ours), fields, rows)
        if not answers:
            return
        ids = dict(self._items([answer[0] for answer in answers]).values_list("key", "id"))
        adapt = connection.ops.adapt_datetimefield_value
        now, importer = adapt(timezone.now()), self.origin.author_id
        insert_rows(
            Answer(**ours, how=IMPORTED),
            ("item_id", "group", "label_id", "author_id", "author_name", "created_at"),
            (
                (
                    ids[key],
                    item.group,
                    label,
                    None if name else importer,
                    name,
                    adapt(time) if time else now,
                )
                for key, item, label, name, time in answers
            ),
        )

    def _groups_out_of_step(self) -> set[int]:
        """Where this import brought votes, a label for other rows, or a row for an old label."""
        items = self.dataset.items.visible()
        mine = self.origin.answers.all()
        others = items.exclude(origin=self.origin, source=Item.Source.HUMAN)
        gain_label = others.filter(group__in=mine.values("group"))
        earlier = self.dataset.answers.in_force().exclude(origin=self.origin)
        gain_row = self.origin.items.filter(group__in=earlier.values("group"))
        voted = mine.exclude(author_name="").values("group").annotate(n=Count("id")).filter(n__gt=1)
        found = [voted, gain_label] if self.report["labelled"] else []
        return {
            group for rows in [*found, gain_row] for group in rows.values_list("group", flat=True)
        }


class _Said:
    """What was said about stored items before, so that sending it again changes nothing."""

    def __init__(self, origin: Import, item_ids: list[int | None]) -> None:
        self.latest: dict[tuple[str, str], int] = {}
        answers = Answer.objects.in_force().filter(item__in=item_ids)
        fields = ("item__key", "author_name", "author__username", "how", "origin__name")
        for label, key, name, account, how, file in answers.said(*fields):
            if name or account:
                self.latest[key, name or account] = label
            # A file that is imported again must not undo a label sent over REST, nor the reverse.
            if how == IMPORTED and not name and bool(file) == bool(origin.name):
                self.latest[key, ""] = label

    def news(self, key: str, item: _Known, given: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
        news = []
        for label, name, time in given:
            if label != self.latest.get((key, name)) and (name or label != item.label):
                self.latest[key, name] = item.label = label
                news.append((label, name, time))
        return news


def discard(dataset: Dataset, origin: Import) -> None:
    """Remove whatever an incomplete import has written."""
    if not dataset.imports.filter(pk=origin.pk, sequence=None).exists():
        return
    for rows in (origin.answers, origin.items):
        while _delete_some(dataset, rows.filter(origin__sequence=None)):
            pass
    with locked(dataset):
        dataset.classes.filter(state=LabelClass.State.PENDING, answers=None).delete()
        incomplete = dataset.imports.filter(pk=origin.pk, sequence=None).exists()
    if incomplete:
        images.remove_pictures(dataset, origin)


def _delete_some(dataset: Dataset, rows: QuerySet[Any]) -> int:
    """A batch at a time, so that annotators get their turn in between."""
    with locked(dataset):
        some = list(rows.values_list("id", flat=True)[:2_000])
        return rows.model.objects.filter(pk__in=some).only("id").delete()[0]
