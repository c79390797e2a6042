"""The forms that choose a file and confirm how to read it."""

from collections.abc import Sequence
from typing import Any

from django import forms

from labeling.files.encodings import ENCODINGS
from labeling.files.layout import Layout
from labeling.models import Dataset
from labeling.web.fields import LinesField

# Django takes 1,000 fields in a request, and nobody ticks that many boxes.
MOST_BOXES = 200


class FileForm(forms.Form):
    # The reader explains an empty file, as it does for the API and the command.
    file = forms.FileField(allow_empty_file=True, error_messages={"required": "Choose a file."})


class OpeningForm(forms.Form):
    """What decides the file's columns. It is sent in the address, before they are chosen."""

    encoding = forms.ChoiceField(
        required=False, choices=[("", "Choose…"), *ENCODINGS.items(), ("utf-16-le", "UTF-16")]
    )
    sheet = forms.CharField(required=False, strip=False, widget=forms.Select)

    def options(self) -> dict[str, str]:
        self.is_valid()
        return {name: value for name, value in self.cleaned_data.items() if value}


class ColumnsForm(forms.Form):
    """Columns are sent by position, because a browser changes line breaks in a name."""

    text_column = forms.ChoiceField(required=False)
    label_column = forms.ChoiceField(required=False, help_text="Labels that you have already.")
    id_column = forms.ChoiceField(required=False, help_text="Names each item, if a column does.")
    vector_column = forms.ChoiceField(label="Your own vectors", required=False)
    more_text = forms.MultipleChoiceField(
        label="Also read as part of the text", required=False, widget=forms.CheckboxSelectMultiple
    )
    features = forms.MultipleChoiceField(
        label="Learn from", required=False, widget=forms.CheckboxSelectMultiple
    )

    WITHOUT = {
        "text_column": "The wordiest column",
        "label_column": "None",
        "id_column": "None",
        "vector_column": "None",
    }

    def __init__(self, *arguments: Any, columns: list[str], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.columns = {str(position): name for position, name in enumerate(columns)}
        self.has_boxes = 1 < len(columns) <= MOST_BOXES
        for name, field in self.fields.items():
            if name in ColumnsForm.base_fields and isinstance(field, forms.ChoiceField):
                without = [("", self.WITHOUT[name])] if name in self.WITHOUT else []
                field.choices = [*without, *self.columns.items()]

    def start_from(self, layout: Layout, table_features: Sequence[str]) -> None:
        positions: dict[str | None, str] = {name: at for at, name in self.columns.items()}
        texts = [positions[name] for name in layout.feature_columns if layout.kind == "text"]
        self.initial = {
            **self.initial,
            "kind": layout.kind,
            "id_column": positions.get(layout.id_column),
            "label_column": positions.get(layout.label_column),
            "vector_column": positions.get(layout.vector_column),
            "text_column": texts[0] if texts else "",
            "more_text": texts[1:],
            "features": [positions[name] for name in table_features],
        }

    def chosen_columns(self, kind: str | None, *, first_file: bool) -> dict[str, Any]:
        """The import's options. They do not wait for the rest of the form to be valid."""
        if not self.is_bound:
            return {}
        chosen: dict[str, Any] = {
            name: self.columns.get(self[name].data or "", "") for name in self.WITHOUT
        }
        # A column that was given another use stays ticked, but is no feature any more.
        taken = [chosen[name] for name in ("label_column", "id_column", "vector_column")]
        boxes = self["features" if kind == Dataset.Kind.TABLE else "more_text"].data or []
        ticked = [name for at, name in self.columns.items() if at in boxes and name not in taken]
        text = chosen.pop("text_column")
        if kind == Dataset.Kind.TEXT:
            chosen["text_column"] = [*filter(None, [text]), *ticked] or None
        elif kind == Dataset.Kind.TABLE:
            chosen["feature_columns"] = ticked or None
        if not first_file:
            chosen["vector_column"] = chosen["vector_column"] or None
        return chosen


class NewDatasetForm(ColumnsForm):
    name = forms.CharField()
    kind = forms.ChoiceField(
        label="Each item is",
        required=False,
        choices=[(Dataset.Kind.TEXT, "A text"), (Dataset.Kind.TABLE, "A table row")],
        widget=forms.RadioSelect,
    )
    classes = LinesField(
        label="Add classes",
        required=False,
        help_text="One a line, and at least two in all. List them all now if you can: "
        "a class that is added after an audit withdraws its certificate.",
        rows=5,
    )


class AdditionForm(ColumnsForm):
    add_classes = forms.BooleanField(label="Add the file's new classes", required=False)
