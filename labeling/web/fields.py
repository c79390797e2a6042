"""Form parts that several pages share."""

from typing import Any

from django import forms


class PercentField(forms.FloatField):
    """Typed as a percentage, and cleaned to a share."""

    def clean(self, value: Any) -> float | None:
        percent = super().clean(value)
        return None if percent is None else round(percent / 100, 10)


class TextField(forms.CharField):
    """Several lines, without the carriage returns that a browser adds."""

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class LinesField(forms.Field):
    """One entry a line, cleaned to a list."""

    def __init__(self, *, rows: int, help_text: str = "One a line.", **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "dir": "auto"})
        super().__init__(widget=widget, help_text=help_text, **options)

    def to_python(self, value: Any) -> list[str]:
        text = forms.CharField(required=False).clean(value)
        return [line for line in text.splitlines() if line.strip()]


class RowForm(forms.Form):
    """The button of one row in a list."""

    id = forms.IntegerField(min_value=1, max_value=2**63 - 1)
