"""Any importable file or folder as new items for a data set. Nothing here uses the database."""

from collections.abc import Collection, Iterator
from functools import cached_property
from itertools import chain, filterfalse, islice
from pathlib import Path
from typing import Any

from labeling.errors import BadInput, Refusal
from labeling.files.archives import Damaged
from labeling.files.encodings import ENCODINGS
from labeling.files.layout import ambiguous_label, sample_rows
from labeling.files.names import LABEL, find_column
from labeling.files.readers import read_table
from labeling.files.table import Hints, Row
from labeling.files.values import as_text, listed, quoted
from labeling.models import Dataset
from labeling.services.columns import Mapping, map_columns
from labeling.services.imported_answers import NewAnswer
from labeling.services.ingest import NewItem

NAMED_IN_REPORT = 1_000


class Reading:
    """`dataset` need not be saved, and without a kind it gets the one that the file suggests.

    `classes` are the keys of its classes. `columns` are the options of `guess_layout`.
    """

    def __init__(
        self,
        dataset: Dataset,
        path: Path,
        name: str | None = None,
        *,
        classes: Collection[str] = (),
        encoding: str | None = None,
        sheet: str | None = None,
        **columns: Any,
    ) -> None:
        self.dataset, self.options = dataset, columns
        self.path = path  # A temporary copy lasts as long as its path object.
        self.table = read_table(path, name or path.name, Hints(encoding, sheet, classes))
        size = sample_rows(self.table.columns)
        self.sample = [row.values for row in islice(self.table.rows(), size)]
        self.several_labels = 0
        self.unreadable: list[str] = []
        self._is_guessed = not encoding and not (self.table.encoding or "utf").startswith("utf")

    @cached_property
    def mapping(self) -> Mapping:
        return self.mapping_for(self.dataset, **self.options)

    @property
    def kind(self) -> str:
        return self.mapping.layout.kind

    def mapping_for(self, dataset: Dataset, **options: Any) -> Mapping:
        table = self.table
        if table.has_images and not dataset.kind:
            dataset = Dataset(kind=Dataset.Kind.IMAGE)
        if table.has_images != (dataset.kind == Dataset.Kind.IMAGE):
            raise BadInput(
                f"These are images, and the data set is of the kind {dataset.kind}."
                if table.has_images
                else "An image data set takes a folder, a ZIP archive or an .npz file of images."
            )
        if options.get("label_column") is None and table.label_columns:
            options["label_column"] = self._label_column(dataset)
        mapping = map_columns(dataset, table.columns, self.sample, **options)
        mapping.require_features()
        return mapping

    def items(self) -> Iterator[NewItem]:
        """Damaged images are left out, and named in `notes`."""
        self.several_labels, self.unreadable = 0, []
        table, mapping, empty = self.table, self.mapping, True
        id_column, label_column = mapping.layout.id_column, mapping.layout.label_column
        for row in table.rows():
            where = table.where(row)
            try:
                item = NewItem(
                    where,
                    row.values.get(id_column) if id_column else None,
                    mapping.data_of(row.values),
                    picture=row.picture() if row.picture else None,
                )
                if label_column:
                    item.label, item.answers = self.labels_of(row)
            except Damaged:
                self.unreadable.append(table.name_of(row))
            except Refusal as error:
                raise type(error)(f"{where}: {error}") from None
            else:
                empty = False
                yield item
        if empty:
            raise BadInput(
                f"No image is a whole JPEG, PNG or WebP file: {listed(self.unreadable)}."
            )

    def labels_of(self, row: Row) -> tuple[str | None, list[NewAnswer] | None]:
        """Its label, and the answers behind it if another tool kept them."""
        layout = self.mapping.layout
        column = layout.label_column
        if row.annotations is None or not (
            column in self.table.label_columns or any(column in a.values for a in row.annotations)
        ):
            labels = layout.labels_of(row.values)
            self.several_labels += len(labels) > 1
            return labels[0] if len(labels) == 1 else None, None
        chosen = [(each, layout.labels_of(each.values)) for each in row.annotations]
        if any(len(labels) > 1 for _, labels in chosen):
            self.several_labels += 1
            return None, None
        answers = [
            NewAnswer(labels[0], each.author, each.time) for each, labels in chosen if labels
        ]
        return answers[-1].label if answers else None, answers

    def notes(self) -> dict[str, Any]:
        """What was guessed or left out. A key is there only when it has something to say."""
        notes = list(self.table.notes)
        if self._is_guessed:
            title = ENCODINGS[self.table.encoding or ""]
            cells = (as_text(cell) for row in self.sample for cell in row.values())
            word = next(filterfalse(str.isascii, chain.from_iterable(map(str.split, cells))), "")
            example = f", which gives {quoted(word)}" if word else ""
            notes.append(f"The file is not UTF-8, and was read as {title}{example}.")
        choices = self.table.label_columns
        if self.options.get("label_column") is None and (usual := find_column(choices, LABEL)):
            others = [name for name in choices if name != usual]
            if others and usual == self.mapping.layout.label_column:
                notes.append(f"The labels were taken from {quoted(usual)}, not {listed(others)}.")
        if count := self.several_labels:
            rows = "1 row has" if count == 1 else f"{count:,} rows have"
            notes.append(f"{rows} several labels and came in unlabelled.")
        if self.unreadable:
            notes.append(
                "Images that are damaged, or are no JPEG, PNG or WebP files, were left out: "
                f"{listed(self.unreadable)}."
            )
        found = {
            "several_labels": self.several_labels,
            "unreadable": self.unreadable[:NAMED_IN_REPORT],
            "notes": notes,
        }
        return {name: value for name, value in found.items() if value}

    def _label_column(self, dataset: Dataset) -> str:
        choices = self.table.label_columns
        for name in [*dataset.columns_with("label"), LABEL]:
            if found := find_column(choices, name):
                return found
        if len(choices) > 1:
            raise ambiguous_label(choices)
        return choices[0]
