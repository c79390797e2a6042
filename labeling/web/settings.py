"""An owner's pages for a data set's settings and its deletion."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from labeling.models import Dataset
from labeling.services import datasets, deletion
from labeling.services.access import Role
from labeling.web.pages import dataset_page, posted, refusals_in, show, user_of
from labeling.web.settings_forms import DeleteForm, GeneralForm


@dataset_page(Role.OWNER)
def general(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = GeneralForm(posted(request), dataset=dataset)
    if form.is_valid():
        with refusals_in(form):
            datasets.update_dataset(user=user_of(request), dataset=dataset, **form.changes())
            messages.success(request, "The settings are saved.")
            return redirect("settings", dataset.pk)
    return show(request, "settings/general.html", dataset, form=form)


@dataset_page(Role.OWNER)
def delete(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = DeleteForm(posted(request), dataset=dataset)
    if form.is_valid():
        deletion.delete_dataset(user=user_of(request), dataset=dataset)
        messages.success(request, f"The data set {dataset.name} is deleted.")
        return redirect("home")
    return show(request, "settings/delete.html", dataset, form=form)
