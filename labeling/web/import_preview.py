"""What the page shows of a file that waits to be imported."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from django import forms
from django.http import HttpRequest

from labeling.errors import Refusal, UnclearEncoding
from labeling.files.encodings import ENCODINGS
from labeling.files.values import as_text, as_vector
from labeling.models import Dataset
from labeling.services import imports
from labeling.services.reading import Reading
from labeling.web.import_forms import ColumnsForm, OpeningForm
from labeling.web.pages import user_of

SHOWN_ROWS = 8
SHOWN_COLUMNS = 40
SHOWN_CLASSES = 200
FEW_ROWS = 500


class Draft:
    """The file as the user's choices so far read it, or the fault that prevents that."""

    def __init__(self, request: HttpRequest, import_id: int, dataset: Dataset) -> None:
        self.staged = imports.get_staged(user=user_of(request), import_id=import_id)
        self.dataset, self.opening = dataset, OpeningForm(request.GET)
        self.options: dict[str, Any] = self.opening.options()
        self.reading: Reading | None = None
        self.preview: imports.Preview | None = None
        self.fault, self.asks_encoding = "", "encoding" in self.options
        try:
            self.reading = imports.read_staged(self.staged, dataset, **self.options)
        except Refusal as refusal:
            self._failed(refusal)

    @property
    def columns(self) -> list[str]:
        return self.reading.table.columns if self.reading else []

    def read_as(self, form: ColumnsForm, kind: str) -> None:
        if (reading := self.reading) is None:
            return
        self.dataset.kind = kind
        reading.options = form.chosen_columns(kind, first_file=not self.dataset.columns)
        self.options |= reading.options
        try:
            self.preview = imports.preview_of(reading)
        except Refusal as refusal:
            self._failed(refusal)
        else:
            form.start_from(reading.mapping.layout, _table_features(reading))

    def describe(self) -> dict[str, Any]:
        context: dict[str, Any] = {
            "staged": self.staged,
            "fault": self.fault,
            "opening": self._opening_fields(),
            "first_file": not self.dataset.columns,
        }
        if self.reading is None:
            return context
        table = self.reading.table
        encoding = table.encoding and ENCODINGS.get(table.encoding, table.encoding.upper())
        context |= {"table": table, "encoding": encoding, "has_vectors": _has_vectors(self.reading)}
        if self.preview is None:
            return context
        roles = _roles(self.reading)
        # However wide the file, the columns that the user chose are in view.
        chosen = {name for name, role in roles.items() if role != "feature"}
        shown = [n for at, n in enumerate(table.columns) if at < SHOWN_COLUMNS or n in chosen]
        sample = self.reading.sample[:SHOWN_ROWS]
        return context | {
            "preview": self.preview,
            "few": context["first_file"] and self.preview.whole and self.preview.rows < FEW_ROWS,
            "notes": self.reading.notes().get("notes", []),
            "columns": [(name, roles.get(name, "")) for name in shown],
            "unused": any(name not in roles for name in shown),
            "more_columns": len(table.columns) - len(shown),
            "rows": [[(as_text(row.get(n)), n in roles) for n in shown] for row in sample],
            "classes": self.preview.classes[:SHOWN_CLASSES],
            "more_classes": len(self.preview.classes[SHOWN_CLASSES:]),
        }

    def _failed(self, refusal: Refusal) -> None:
        self.fault = str(refusal)
        self.asks_encoding |= isinstance(refusal, UnclearEncoding)

    def _opening_fields(self) -> list[forms.BoundField]:
        """Only those that this file leaves open."""
        table = self.reading and self.reading.table
        sheets = table.sheets if table else ()
        form = OpeningForm(initial={"encoding": table and table.encoding} | self.opening.options())
        form.fields["sheet"].widget.choices = [("", "The largest"), *((n, n) for n in sheets)]
        guessed = table and table.encoding and not table.encoding.startswith("utf")
        asked = {"encoding": self.asks_encoding or guessed, "sheet": len(sheets) > 1}
        return [form[name] for name, is_open in asked.items() if is_open]


def _roles(reading: Reading) -> dict[str | None, str]:
    mapping, layout = reading.mapping, reading.mapping.layout
    use = "text" if layout.kind == "text" else "feature"
    features = [name for name, stored in mapping.stored.items() if stored in mapping.features]
    roles = {layout.id_column: "id", layout.label_column: "label", layout.vector_column: "vector"}
    return roles | dict.fromkeys(features, use)


def _table_features(reading: Reading) -> Sequence[str]:
    """The boxes to tick, also for a text data set, since the user may yet make it a table."""
    with suppress(Refusal):
        table = Dataset(kind=Dataset.Kind.TABLE)
        label = reading.mapping.layout.label_column
        return reading.mapping_for(table, label_column=label or "").layout.feature_columns
    return ()


def _has_vectors(reading: Reading) -> bool:
    """Whether to offer a choice that most files have no use for."""
    for cell in reading.sample[0].values():
        with suppress(Refusal):
            if len(as_vector(cell)) > 2 or isinstance(cell, list):
                return True
    return bool(reading.dataset.columns_with("vector"))
