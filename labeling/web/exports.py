"""The page that offers a data set's exports."""

from typing import cast

from django import forms
from django.http import HttpRequest, HttpResponse

from labeling.api.exports import as_attachment
from labeling.files.writers import FORMATS
from labeling.models import Dataset
from labeling.services import exports
from labeling.services.access import Role
from labeling.web.pages import dataset_page, refusals_in, show, user_of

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
        with refusals_in(form):
            download = exports.export(user=user_of(request), dataset=dataset, **form.cleaned_data)
            return cast(HttpResponse, as_attachment(download))
    return show(
        request,
        "export.html",
        dataset,
        refusals=form.non_field_errors(),
        formats=[(name, *TITLES[name]) for name in exports.formats_for(dataset)],
        answer_formats=[(name, TITLES[name][0]) for name in FORMATS],
    )
