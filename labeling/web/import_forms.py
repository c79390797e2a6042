"""The forms that choose a file and confirm how to read it."""

from typing import Any

from django import forms

from labeling.files.layout import Layout
from labeling.models import Dataset


class FileForm(forms.Form):
    # The reader explains an empty file, as it does for the API and the command.
    file = forms.FileField(allow_empty_file=True, error_messages={"required": "Choose a file."})


class ColumnsForm(forms.Form):
    """Columns are sent by position, because a browser changes line breaks in a name."""

    text_column = forms.ChoiceField(required=False)
    label_column = forms.ChoiceField(required=False)
    id_column = forms.ChoiceField(required=False)

    WITHOUT = {
        "text_column": "The wordiest column",
        "label_column": "None",
        "id_column": "None",
    }

    def __init__(self, *arguments: Any, columns: list[str], **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.columns = {str(position): name for position, name in enumerate(columns)}
        for name, without in self.WITHOUT.items():
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = [("", without), *self.columns.items()]

    def start_from(self, layout: Layout) -> None:
        positions = {name: position for position, name in self.columns.items()}
        self.initial = {
            **self.initial,
            "kind": layout.kind,
            "id_column": positions.get(layout.id_column or ""),
            "label_column": positions.get(layout.label_column or ""),
            "text_column": positions[layout.feature_columns[0]] if layout.kind == "text" else "",
        }

    def chosen_columns(self) -> dict[str, Any]:
        """The import's options. They do not wait for the rest of the form to be valid."""
        if not self.is_bound:
            return {}
        chosen = {name: self.columns.get(self.data.get(name, ""), "") for name in self.WITHOUT}
        is_table = self.data.get("kind") == Dataset.Kind.TABLE
        return chosen | {"text_column": None if is_table else chosen["text_column"] or None}


class NewDatasetForm(ColumnsForm):
    name = forms.CharField()
    kind = forms.ChoiceField(
        label="Each item is",
        choices=[(Dataset.Kind.TEXT, "A text"), (Dataset.Kind.TABLE, "A table row")],
        widget=forms.RadioSelect,
    )
    classes = forms.CharField(
        label="Add classes",
        required=False,
        help_text="One a line. You need at least two in all.",
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
    )

    def clean_classes(self) -> list[str]:
        return [line for line in self.cleaned_data["classes"].splitlines() if line.strip()]


class AdditionForm(ColumnsForm):
    add_classes = forms.BooleanField(label="Add the file's new classes", required=False)
