"""The forms that add, edit, merge and archive classes."""

from typing import Any

from django import forms

from labeling.models import Dataset, LabelClass
from labeling.web.fields import LinesField


class VerdictForm(forms.Form):
    proposal = forms.IntegerField(min_value=1, max_value=2**63 - 1)
    verdict = forms.ChoiceField(choices=[("accept", "Accept"), ("decline", "Decline")])
    withdraw = forms.BooleanField(required=False)


class NewClassesForm(forms.Form):
    names = LinesField(label="New classes", rows=2)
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
