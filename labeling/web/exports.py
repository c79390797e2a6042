"""The page that offers a data set's exports."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from labeling.files.writers import FORMATS
from labeling.models import Dataset
from labeling.services import exports
from labeling.services.access import Role
from labeling.web.pages import dataset_page, show

TITLES = {
    "csv": ("CSV", "Opens anywhere. UTF-8, with commas."),
    "xlsx": ("Excel", "For spreadsheets. Up to 1,048,575 rows."),
    "jsonl": ("JSON Lines", "For scripts. Values keep their types."),
    "json": ("JSON", "One list of objects."),
    "parquet": ("Parquet", "For pandas, Polars and warehouses."),
    exports.LABEL_STUDIO: ("Label Studio", "Tasks to import there, with annotations."),
    exports.IMAGE_FOLDER: ("Image folder", "A ZIP with a folder for each class, and metadata.csv."),
}


class ExportForm(forms.Form):
    scope = forms.ChoiceField(choices=[(name, name) for name in exports.SCOPES])
    file_format = forms.ChoiceField(choices=[(name, name) for name in TITLES])


@dataset_page(Role.REVIEWER)
def export_page(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = ExportForm(request.GET)
    if form.is_valid():
        chosen = form.cleaned_data
        address = [dataset.pk, chosen["file_format"]]
        return redirect(reverse("export", args=address, query={"scope": chosen["scope"]}))
    return show(
        request,
        "imports/export.html",
        dataset,
        formats=[(name, *TITLES[name]) for name in exports.formats_for(dataset)],
        answer_formats=[(name, TITLES[name][0]) for name in FORMATS],
    )
