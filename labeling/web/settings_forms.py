"""The forms of a data set's settings. The services check what the values may be."""

from collections import defaultdict
from typing import Any

from django import forms
from django.http import QueryDict

from labeling.models import Dataset
from labeling.services.datasets import SETTINGS, TEAM_SETTINGS
from labeling.web.fields import PercentField, TextField
from labeling.web.wording import method_title, strategy_title
from sslcore.active.names import STRATEGIES
from sslcore.catalog import METHODS
from sslcore.options import TARGET_RANGE, method_names


def _percent(share: float) -> float:
    percent = round(share * 100.0, 8)
    return int(percent) if percent.is_integer() else percent


def _methods_by_family() -> list[tuple[str, Any]]:
    families = defaultdict(list)
    for method in METHODS.values():
        families["deep" if method.deep else method.family].append((method.name, method.title))
    blends = [(name, method_title(name)) for name in method_names() if name not in METHODS]
    return [*blends, *((family.capitalize(), each) for family, each in families.items())]


class GeneralForm(forms.Form):
    name = forms.CharField()
    guidelines = TextField(
        required=False,
        help_text="How to decide, in plain text. Annotators have it at hand while they label.",
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
    )
    target = PercentField(
        label="Target (%)",
        min_value=_percent(TARGET_RANGE[0]),
        max_value=_percent(TARGET_RANGE[1]),
        help_text="The share of accepted labels that must be right. A lower one takes fewer "
        "answers. Changing it ends a running audit, but no certificate.",
    )
    budget = forms.IntegerField(
        label="Budget (answers)",
        required=False,
        widget=forms.NumberInput({"placeholder": "No limit"}),
        help_text="The most answers people will give in all. "
        "Fewlabel then certifies the largest part that it can.",
    )
    overlap = PercentField(
        label="Overlap (%)",
        required=False,
        min_value=0,
        max_value=100,
        help_text="With several members, this share of items goes to two people, who do not see "
        "each other's answers. Both answers count against the budget.",
    )
    stream_rate = PercentField(
        label="New arrivals to ask about (%)",
        required=False,
        min_value=0,
        max_value=100,
        widget=forms.NumberInput({"placeholder": "None in particular"}),
        help_text="For items that keep arriving: this share of them, the most doubtful, "
        "goes to people first.",
    )
    method = forms.ChoiceField(
        choices=_methods_by_family(),
        help_text="The blend weighs several methods by how well each predicts later answers. "
        "Any other method must pass the same audit.",
    )
    strategy = forms.ChoiceField(
        label="Query strategy",
        choices=[(name, strategy_title(name)) for name in STRATEGIES],
        help_text="How the next items are chosen. Automatic covers the data first, then "
        "turns to where the model is unsure.",
    )
    synthesis = forms.BooleanField(
        label="Query synthesis",
        required=False,
        help_text="Also ask about made-up table rows near the boundary between classes. They are "
        "never exported or audited. For texts and images, the nearest real item is asked.",
    )

    def __init__(self, data: QueryDict | None, *, dataset: Dataset) -> None:
        initial = {name: getattr(dataset, name) for name in ("name", *SETTINGS, *TEAM_SETTINGS)}
        for name, field in self.base_fields.items():
            if isinstance(field, PercentField) and initial[name] is not None:
                initial[name] = _percent(initial[name])
        super().__init__(data, initial=initial)

    def clean_overlap(self) -> float:
        return self.cleaned_data["overlap"] or 0

    def clean_stream_rate(self) -> float | None:
        return self.cleaned_data["stream_rate"] or None

    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


class DeleteForm(forms.Form):
    name = forms.CharField(label="Type its name to confirm")

    def __init__(self, *arguments: Any, dataset: Dataset) -> None:
        super().__init__(*arguments)
        self.dataset = dataset

    def clean_name(self) -> str:
        if self.cleaned_data["name"].split() != self.dataset.name.split():
            raise forms.ValidationError("That is not this data set's name. Nothing was deleted.")
        return self.dataset.name
