"""The imported rows with their labels, streamed from one consistent state."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from labeling.errors import BadInput
from labeling.files.writers import FORMATS
from labeling.models import Dataset, Item, User
from labeling.services.access import Role, require
from labeling.services.columns import header_of

Source = Item.Source


def export(*, user: User, dataset: Dataset, file_format: str) -> Iterator[bytes]:
    require(user, dataset, Role.REVIEWER)
    _check_format(file_format)
    return FORMATS[file_format].write(header_of(dataset), _rows(dataset))


def format_of(path: Path | None) -> str:
    return _check_format((path and path.suffix[1:].lower()) or "csv")


def _check_format(name: str) -> str:
    if name not in FORMATS:
        raise BadInput(f"Unknown format {name!r}. Choose from: {', '.join(FORMATS)}.")
    return name


def export_row(
    dataset: Dataset,
    external_id: Any,
    data: dict[str, Any],
    label: str | None,
    source: str,
    confidence: float | None,
) -> list[Any]:
    """One row under `header_of(dataset)`."""
    ours = {"id": external_id, "label": label}
    row = [ours[c["role"]] if c["role"] in ours else data.get(c["name"]) for c in dataset.columns]
    if not any(column["role"] == "label" for column in dataset.columns):
        row.append(label)
    row.append(None if label is None else source)
    row.append(confidence if source == Source.ACCEPTED else None)
    return row


def _rows(dataset: Dataset) -> Iterator[list[Any]]:
    # One statement, so one snapshot. Imports that complete meanwhile may bring other columns.
    items = dataset.items.in_order().filter(origin__sequence__lte=dataset.items_version)
    fields = items.values_list(
        "external_id", "data", "source", "human_label__name", "accepted_label__name", "confidence"
    )
    for external_id, data, source, human, accepted, confidence in fields.iterator():
        label = accepted if source == Source.ACCEPTED else human
        yield export_row(dataset, external_id, data, label, source, confidence)
