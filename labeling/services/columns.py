"""How the columns of a file or REST batch become the columns of a data set."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.layout import Layout, guess_layout
from labeling.files.table import Row
from labeling.files.values import class_key
from labeling.files.writers import export_header
from labeling.models import Dataset
from labeling.services.ingest import NewItem


@dataclass(frozen=True)
class Mapping:
    layout: Layout
    stored: dict[str, str]
    """The data set's name for each incoming column that is neither the id nor the label."""
    features: list[str]
    columns: list[dict[str, str]]
    """What the data set's `columns` must include afterwards."""

    def require_features(self) -> None:
        if missing := set(self.features) - set(self.stored.values()):
            hint = " Say which column has the text." if self.layout.kind == "text" else ""
            raise BadInput(
                f"There is no column {min(missing)!r}, which the data set learns from.{hint}"
            )

    def data_of(self, values: dict[str, Any]) -> dict[str, Any]:
        stored = self.stored
        return {stored[name]: value for name, value in values.items() if name in stored}

    def item_of(self, row: Row) -> NewItem:
        where, id_column = f"Line {row.line}", self.layout.id_column
        try:
            label = self.layout.label_of(row.values)
        except BadInput as error:
            raise BadInput(f"{where}: {error}") from None
        external_id = row.values.get(id_column) if id_column else None
        return NewItem(where, external_id, self.data_of(row.values), label)


def map_columns(
    dataset: Dataset, names: list[str], sample: list[dict[str, Any]], **options: str | None
) -> Mapping:
    """The first import decides the columns' roles; later ones are matched to them by name."""
    if dataset.kind == Dataset.Kind.IMAGE:
        raise BadInput("This is an image data set; rows of text or numbers cannot be added to it.")
    text_chosen = bool(options.get("text_column"))
    text_role = [("text_column", "feature")] if dataset.kind == Dataset.Kind.TEXT else []
    for option, role in [("id_column", "id"), ("label_column", "label"), *text_role]:
        if options.get(option) is None:
            options[option] = _match(dataset.columns_with(role), names)
    layout = guess_layout(names, sample, kind=dataset.kind, **options)

    roles = {layout.id_column: "id", layout.label_column: "label"}
    incoming = [name for name in names if name not in roles and name not in layout.ignored_columns]
    stored = _stored_names(dataset, layout, incoming)
    if text_chosen and dataset.kind == Dataset.Kind.TEXT and dataset.columns:
        wanted, chosen = dataset.columns_with("feature")[0], layout.feature_columns[0]
        if stored[chosen] != wanted and wanted in stored.values():
            raise BadInput(f"This data set learns from {wanted!r}, not from {chosen!r}.")
        stored[chosen] = wanted
    features = dataset.columns_with("feature") or [stored[name] for name in layout.feature_columns]

    columns = []
    for name in names:
        if name in stored:
            role = "feature" if stored[name] in features else "extra"
            columns.append({"name": stored[name], "role": role})
        elif name in roles and not dataset.columns_with(roles[name]):
            columns.append({"name": name, "role": roles[name]})
    if len({column["name"] for column in dataset.columns + columns}) > limits.COLUMNS:
        raise TooLarge(f"A data set has at most {limits.COLUMNS:,} columns.")
    return Mapping(layout, stored, features, columns)


def header_of(dataset: Dataset) -> list[str]:
    """The export's column names: one for each of the data set's columns, then ours."""
    ids, labels = dataset.columns_with("id"), dataset.columns_with("label")
    taken = {column["name"] for column in dataset.columns}
    names = []
    for column in dataset.columns:
        name = column["name"]
        if column["role"] in ("feature", "extra") and name in ids + labels:
            while name in taken:
                name += "_original"
        names.append(name)
    return export_header(names, labels[0] if labels else None)


def _stored_names(dataset: Dataset, layout: Layout, incoming: list[str]) -> dict[str, str]:
    existing = dataset.columns_with("feature", "extra")
    spelled = {class_key(name): name for name in existing if name not in incoming}
    if layout.ignored_columns:  # One of our exports, in which some columns got a suffix.
        for exported, column in zip(header_of(dataset), dataset.columns, strict=False):
            if column["name"] in existing and exported != column["name"]:
                spelled[class_key(exported)] = column["name"]
    return {
        name: name if name in existing else spelled.pop(class_key(name), name) for name in incoming
    }


def _match(known: Sequence[str], names: Sequence[str]) -> str | None:
    keys = {class_key(name) for name in known}
    return next((name for name in names if class_key(name) in keys), None)
