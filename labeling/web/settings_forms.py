"""The forms of a data set's settings. The services check what the values may be."""

from typing import Any

from django import forms
from django.http import QueryDict

from labeling.models import Dataset, LabelClass, Member
from labeling.services.datasets import SETTINGS, TEAM_SETTINGS
from labeling.web.wording import method_title, strategy_title
from sslcore.active.names import STRATEGIES
from sslcore.options import TARGET_RANGE, method_names


def _percent(share: float) -> float:
    return round(share * 100, 8)


class PercentField(forms.FloatField):
    """Typed as a percentage, and cleaned to a share."""

    def clean(self, value: Any) -> float | None:
        percent = super().clean(value)
        return None if percent is None else round(percent / 100, 10)


class LinesField(forms.CharField):
    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class GeneralForm(forms.Form):
    name = forms.CharField()
    guidelines = LinesField(
        required=False,
        help_text="How to decide, in plain text. Annotators have it at hand while they label.",
        widget=forms.Textarea({"rows": 4, "dir": "auto"}),
    )
    target = PercentField(
        label="Target (%)",
        min_value=_percent(TARGET_RANGE[0]),
        max_value=_percent(TARGET_RANGE[1]),
        help_text="The share of accepted labels that must be right. "
        "Changing it ends a running audit; certificates keep theirs.",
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
        choices=[(name, method_title(name)) for name in method_names()],
        help_text="The blend weighs several methods by how well each predicts later answers. "
        "A pinned method must pass the same audit.",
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


class MemberForm(forms.Form):
    name = forms.CharField(label="User name")
    role = forms.ChoiceField(choices=Member.Role.choices)


class RemovalForm(forms.Form):
    name = forms.CharField()


class InvitationForm(forms.Form):
    note = forms.CharField(label="For whom (optional)", required=False)
    role = forms.ChoiceField(choices=Member.Role.choices)


class RowForm(forms.Form):
    """The button of one row in a list."""

    id = forms.IntegerField(min_value=1, max_value=2**63 - 1)


class VerdictForm(forms.Form):
    proposal = forms.IntegerField(min_value=1, max_value=2**63 - 1)
    verdict = forms.ChoiceField(choices=[("accept", "Accept"), ("decline", "Decline")])
    withdraw = forms.BooleanField(required=False)


class DeleteForm(forms.Form):
    name = forms.CharField(label="Type its name to confirm")

    def __init__(self, *arguments: Any, dataset: Dataset) -> None:
        super().__init__(*arguments)
        self.dataset = dataset

    def clean_name(self) -> str:
        if self.cleaned_data["name"].split() != self.dataset.name.split():
            raise forms.ValidationError("That is not this data set's name. Nothing was deleted.")
        return self.dataset.name


class NewClassesForm(forms.Form):
    names = forms.CharField(
        label="New classes",
        help_text="One a line.",
        widget=forms.Textarea({"rows": 2, "dir": "auto"}),
    )
    consent = forms.BooleanField(
        label="Withdraw the accepted labels",
        error_messages={
            "required": "Adding a class withdraws accepted labels. Tick this to agree."
        },
    )

    def __init__(self, *arguments: Any, dataset: Dataset) -> None:
        super().__init__(*arguments)
        if not dataset.accepted_count:
            del self.fields["consent"]

    def clean_names(self) -> list[str]:
        return [line for line in self.cleaned_data["names"].splitlines() if line.strip()]


class ClassForm(forms.Form):
    name = forms.CharField(help_text="Every answer and accepted label follows a new name.")
    description = forms.CharField(
        required=False,
        help_text="Annotators see it, and for texts the model learns from it too.",
        widget=forms.Textarea({"rows": 3, "dir": "auto"}),
    )


class MergeForm(forms.Form):
    into = forms.ModelChoiceField(
        LabelClass.objects.none(), label="Merge into", empty_label="Choose a class"
    )

    def __init__(self, *arguments: Any, merged: LabelClass) -> None:
        super().__init__(*arguments)
        field = self.fields["into"]
        assert isinstance(field, forms.ModelChoiceField)
        field.queryset = merged.dataset.classes.active().exclude(pk=merged.pk)


class ArchiveForm(forms.Form):
    consent = forms.BooleanField(label="Reopen its items")
