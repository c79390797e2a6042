"""Writing new items, whatever brought them: unseen in chunks, then visible all at once."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Count

from labeling import storage
from labeling.errors import BadInput, Conflict
from labeling.files.values import as_text, class_key
from labeling.models import Answer, Dataset, Import, Item, LabelClass
from labeling.services import classes, jobs
from labeling.services.access import locked
from labeling.services.labels import count_in, relabel


@dataclass(frozen=True, slots=True)
class NewItem:
    where: str
    """Its place in the user's terms, such as "Line 7"."""
    external_id: Any
    data: dict[str, Any]
    label: str | None = None
    png: bytes | None = None


class Ingestion:
    """One import in progress. Call `add` for each chunk, then `commit`; on failure, `discard`."""

    def __init__(
        self, dataset: Dataset, origin: Import, features: Sequence[str], *, add_classes: bool
    ) -> None:
        self.dataset, self.origin, self.features = dataset, origin, list(features)
        self.add_classes = add_classes or not dataset.classes.active().exists()
        self.classes: dict[str, LabelClass] = {}
        self.repeats: Counter[str] = Counter()
        self.report = {"added": 0, "duplicates": 0, "labelled": 0}

    def add(self, chunk: Sequence[NewItem]) -> None:
        items = [self._item(new) for new in chunk]
        with locked(self.dataset):
            stored = self.dataset.items.filter(key__in=[item.key for item in items])
            known = {item.key: item for item in stored.select_related("origin")}
            labelled = {key: item.human_label_id for key, item in known.items()}
            sent_before = self._sent_before(known.values())
            fresh, answers = [], []
            for new, item in zip(chunk, items, strict=True):
                label = self._class_of(new)
                twin = known.setdefault(item.key, item)
                if twin is item:
                    if label:
                        item.source, item.human_label = Item.Source.HUMAN, label
                    fresh.append(item)
                else:
                    self._check_repeat(new, item, twin, label)
                if label and label.pk not in (labelled.get(item.key), sent_before.get(twin.pk)):
                    labelled[item.key] = label.pk
                    answers.append(self._answer(twin, label))
            Item.objects.bulk_create(fresh)
            Answer.objects.bulk_create(answers)
        self.report["added"] += len(fresh)
        self.report["duplicates"] += len(items) - len(fresh)
        self.report["labelled"] += len(answers)

    def commit(self, columns: Sequence[dict[str, str]]) -> dict[str, int]:
        dataset, origin = self.dataset, self.origin
        with locked(dataset):
            if dataset.columns and dataset.columns_with("feature") != self.features:
                raise Conflict("Another import set different columns meanwhile. Import again.")
            origin.sequence = dataset.items_version = dataset.items_version + 1
            distinct = origin.items.aggregate(n=Count("group", distinct=True))["n"]
            origin.report = self.report | {"identical": self.report["added"] - distinct}
            origin.save(update_fields=["sequence", "report"])
            dataset.columns += [column for column in columns if column not in dataset.columns]
            classes.activate(dataset, list(self.classes.values()))
            count_in(dataset, origin.items.all())
            relabel(dataset, self._groups_out_of_step())
            jobs.setup_changed(dataset)
        return origin.report

    def _sent_before(self, items: Iterable[Item]) -> dict[int, int]:
        """Each item's last label by this route, file or REST. Sending it again undoes nothing."""
        answers = Answer.objects.in_force().filter(item__in=list(items), how=Answer.How.IMPORTED)
        by_route = answers.exclude if self.origin.name else answers.filter
        return {item: label for label, item in by_route(origin__name="").said("item")}

    def _groups_out_of_step(self) -> set[int]:
        """Where this import brought a label for other rows, or a row for an earlier label."""
        items = self.dataset.items.visible()
        mine = self.origin.answers.all()
        others = items.exclude(origin=self.origin, source=Item.Source.HUMAN)
        gain_label = others.filter(group__in=mine.values("group"))
        earlier = self.dataset.answers.in_force().exclude(origin=self.origin)
        gain_row = self.origin.items.filter(group__in=earlier.values("group"))
        return {
            group
            for rows in (gain_label, gain_row)
            for group in rows.values_list("group", flat=True)
        }

    def _item(self, new: NewItem) -> Item:
        if name := as_text(new.external_id):
            key = _hash(f"id {name}".encode(), 16).hex()
        else:
            # Without an id, the nth copy of a row is the same item each time it is sent.
            content = _hash(_canonical(new.data) + (new.png or b""), 16).hex()
            self.repeats[content] += 1
            key = _hash(f"copy {self.repeats[content]} of {content}".encode(), 16).hex()
        group = group_of(new.png or [as_text(new.data.get(column)) for column in self.features])
        image = ""
        if new.png:
            image = f"{storage.folder_of(self.dataset)}/images/{group % 2**64:016x}.png"
            if not default_storage.exists(image):
                default_storage.save(image, ContentFile(new.png))
        return Item(
            dataset_id=self.dataset.pk,
            origin_id=self.origin.pk,
            key=key,
            external_id=new.external_id,
            data=new.data,
            image=image,
            group=group,
        )

    def _class_of(self, new: NewItem) -> LabelClass | None:
        if new.label is None:
            return None
        key = class_key(new.label)
        if key not in self.classes:
            try:
                self.classes[key] = classes.find_class(self.dataset, new.label)
            except BadInput as error:
                if not self.add_classes:
                    hint = "Correct the label, or add the class first."
                    raise BadInput(f"{new.where}: {error} {hint}") from None
                self.classes[key] = classes.reserve_class(self.dataset, new.label)
        return self.classes[key]

    def _check_repeat(self, new: NewItem, item: Item, twin: Item, label: LabelClass | None) -> None:
        name = f"{new.where}: the id {as_text(new.external_id)!r}"
        if twin.group != item.group or _canonical(twin.data) != _canonical(item.data):
            raise Conflict(f"{name} is already in use for an item with different data.")
        if twin.origin_id != self.origin.pk:
            if twin.origin and twin.origin.sequence is None:
                raise Conflict(f"{name} is part of an import that is still running. Try again.")
        elif label and twin.human_label_id not in (None, label.pk):
            raise Conflict(f"{name} comes twice, with different labels.")

    def _answer(self, item: Item, label: LabelClass) -> Answer:
        return Answer(
            dataset_id=self.dataset.pk,
            item=item,
            group=item.group,
            label_id=label.pk,
            how=Answer.How.IMPORTED,
            author_id=self.origin.author_id,
            origin_id=self.origin.pk,
        )


def discard(dataset: Dataset, origin: Import) -> None:
    """Remove whatever an incomplete import has written."""
    with locked(dataset):
        if dataset.imports.filter(pk=origin.pk, sequence=None).exists():
            origin.answers.all().delete()
            origin.items.only("id").delete()
            dataset.classes.filter(state=LabelClass.State.PENDING, answers=None).delete()


def group_of(content: bytes | Sequence[str]) -> int:
    """A 64-bit hash: among a million items, two differing ones share it once in 30 million."""
    raw = content if isinstance(content, bytes) else "\0".join(content).encode()
    return int.from_bytes(_hash(raw, 8), signed=True)


def _hash(raw: bytes, size: int) -> bytes:
    return hashlib.blake2b(raw, digest_size=size).digest()


def _canonical(data: dict[str, Any]) -> bytes:
    """The same for a row in any format and column order, with or without its empty cells."""
    cells = sorted((name, as_text(value)) for name, value in data.items())
    return json.dumps([cell for cell in cells if cell[1]]).encode()
