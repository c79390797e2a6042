"""The imported rows with their labels, or every answer, streamed from one consistent state."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from django.db.models.functions import Coalesce
from django.utils.text import slugify

from labeling import storage
from labeling.errors import BadInput
from labeling.files.image_export import ImageRow, write_image_folder
from labeling.files.names import (
    ACCEPTED,
    ANSWER_COLUMNS,
    CONFIDENCE,
    HUMAN,
    SOURCE,
    SUGGESTED,
    SUGGESTION_COLUMNS,
)
from labeling.files.pictures import Picture
from labeling.files.tools.label_studio import task_of
from labeling.files.values import as_text
from labeling.files.writers import FORMATS, json_list
from labeling.models import Dataset, Item, User
from labeling.services.access import Role, require
from labeling.services.audits import GATE_REASONS
from labeling.services.columns import header_of
from labeling.services.suggestions import suggestions_by_group

LABEL_STUDIO, IMAGE_FOLDER = "label-studio", "zip"
CONTENT_TYPES = {name: each.content_type for name, each in FORMATS.items()} | {
    LABEL_STUDIO: "application/json",
    IMAGE_FOLDER: "application/zip",
}
SCOPES = ("human", "accepted", "suggestions")


class Exported(NamedTuple):
    external_id: Any
    data: dict[str, Any]
    label: str | None
    source: str
    """With a label: human, accepted or suggested."""
    confidence: float | None
    picture: Picture | None = None
    """Needed for an image folder only."""


@dataclass(frozen=True)
class Download:
    name: str
    content_type: str
    content: Generator[bytes]
    """Closing it frees its cursor and temporary files."""


def export(*, user: User, dataset: Dataset, file_format: str, scope: str = "accepted") -> Download:
    """`scope` names the least certain labels that it includes."""
    require(user, dataset, Role.REVIEWER)
    if scope not in SCOPES:
        raise BadInput(f"Unknown scope {scope!r}. Choose from: {', '.join(SCOPES)}.")
    items = _items(dataset, scope, with_pictures=file_format == IMAGE_FOLDER)
    content = write_items(dataset, file_format, items, suggestions=scope == "suggestions")
    ending = "-label-studio.json" if file_format == LABEL_STUDIO else f".{file_format}"
    return _download(dataset, ending, file_format, content)


def export_answers(*, user: User, dataset: Dataset, file_format: str) -> Download:
    """One row an answer, undone ones too, with its item's columns."""
    require(user, dataset, Role.OWNER)
    _check_format(file_format, FORMATS)
    rows = _answers(dataset)
    content = FORMATS[file_format].write(header_of(dataset, ANSWER_COLUMNS), rows)
    return _download(dataset, f"-answers.{file_format}", file_format, content)


def formats_for(dataset: Dataset) -> list[str]:
    return [*FORMATS, IMAGE_FOLDER if dataset.kind == Dataset.Kind.IMAGE else LABEL_STUDIO]


def format_of(path: Path | None) -> str:
    return _check_format((path and path.suffix[1:].lower()) or "csv", CONTENT_TYPES)


def write_items(
    dataset: Dataset, file_format: str, items: Iterable[Exported], *, suggestions: bool = False
) -> Iterator[bytes]:
    """`dataset` need not be saved; it gives the kind and the columns."""
    _check_format(file_format, formats_for(dataset))
    if file_format == LABEL_STUDIO:
        return json_list(_tasks(dataset, items))
    header = header_of(dataset, (SOURCE, CONFIDENCE, *(SUGGESTION_COLUMNS if suggestions else ())))
    row_of = partial(_row, _Places(dataset), suggestions)
    if file_format != IMAGE_FOLDER:
        return FORMATS[file_format].write(header, map(row_of, items))
    images = (
        ImageRow(
            row_of(item),
            as_text(item.external_id),
            None if item.source == SUGGESTED else item.label,
            item.picture,
        )
        for item in items
        if item.picture
    )
    return write_image_folder(header, images)


def _check_format(name: str, known: Iterable[str]) -> str:
    if name not in known:
        raise BadInput(f"There is no format {name!r} for this. Choose from: {', '.join(known)}.")
    return name


def _download(
    dataset: Dataset, ending: str, file_format: str, content: Iterator[bytes]
) -> Download:
    """Its start is made at once, so that a refusal comes before a reply has begun."""
    name = slugify(dataset.name, allow_unicode=True) or "export"
    start = list(islice(content, 1))
    return Download(name + ending, CONTENT_TYPES[file_format], _resumed(start, content))


def _resumed(start: list[bytes], rest: Iterator[bytes]) -> Generator[bytes]:
    yield from start
    yield from rest


class _Places:
    """The columns before those that an export adds."""

    def __init__(self, dataset: Dataset) -> None:
        roles = [column["role"] for column in dataset.columns] + ["label"]
        self.id_at = roles.index("id") if "id" in roles else None
        self.label_at = roles.index("label")
        self.names = [column["name"] for column in dataset.columns]
        self.names += [] if dataset.columns_with("label") else [""]

    def cells(self, external_id: Any, data: dict[str, Any], label: str | None) -> list[Any]:
        cells = list(map(data.get, self.names))
        cells[self.label_at] = label
        if self.id_at is not None:
            cells[self.id_at] = external_id
        return cells


def _row(places: _Places, suggestions: bool, item: Exported) -> list[Any]:
    external_id, data, label, source, confidence, _ = item
    if label is None or source == SUGGESTED:
        row = [*places.cells(external_id, data, None), None, None]
    else:
        row = places.cells(external_id, data, label)
        row += (ACCEPTED, confidence) if source == ACCEPTED else (HUMAN, None)
    if suggestions:
        row += (label, confidence) if source == SUGGESTED else (None, None)
    return row


def _tasks(dataset: Dataset, items: Iterable[Exported]) -> Iterator[dict[str, Any]]:
    places, header = _Places(dataset), header_of(dataset, ())
    label_at = places.label_at
    texts = dataset.columns_with("feature")
    for item in items:
        data = dict(zip(header, places.cells(item.external_id, item.data, None), strict=True))
        del data[header[label_at]]
        yield task_of(data, header[label_at], texts[0], item.label, item.source, item.confidence)


def _items(dataset: Dataset, scope: str, *, with_pictures: bool) -> Iterator[Exported]:
    suggested = suggestions_by_group(dataset) if scope == "suggestions" else {}
    # A recheck asks about accepted rows, and whoever holds one must not be able to look it up.
    drawn = set(
        dataset.queries.leased().filter(reason__in=GATE_REASONS).values_list("group", flat=True)
    )
    # One statement, so one snapshot. Imports that complete meanwhile may bring other columns.
    items = dataset.items.in_order().filter(origin__sequence__lte=dataset.items_version)
    labels = ("source", "human_label__name", "accepted_label__name", "confidence")
    rows = items.values_list("external_id", "data", "group", "image", *labels).iterator(500)
    for external_id, data, group, image, source, label, accepted, confidence in rows:
        if source == ACCEPTED and scope != "human" and group not in drawn:
            label = accepted
        elif source == Item.Source.OPEN and group in suggested:
            source, (label, confidence) = SUGGESTED, suggested[group]
        picture = _picture(image) if with_pictures else None
        yield Exported(external_id, data, label, source, confidence, picture)


def _picture(name: str) -> Picture:
    return Picture(storage.content_of(name), PurePosixPath(name).suffix)


def _answers(dataset: Dataset) -> Iterator[list[Any]]:
    version, places = dataset.items_version, _Places(dataset)
    answers = dataset.answers.filter(item__origin__sequence__lte=version).exclude(
        origin__isnull=False, origin__sequence=None
    )
    fields = answers.order_by("item", "id").values_list(
        "item__external_id", "item__data", Coalesce("label__merged_into__name", "label__name"),
        "item", "author_name", "author__username", "created_at", "how", "undone_at",
    )  # fmt: skip
    for name, data, label, item, guest, account, time, how, undone in fields.iterator(500):
        said = [item, guest or account, time.isoformat(), how, undone and undone.isoformat()]
        yield places.cells(name, data, label) + said
