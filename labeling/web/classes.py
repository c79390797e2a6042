"""An owner's pages for adding, editing, merging and archiving classes."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from labeling.models import Dataset
from labeling.services import classes, overview
from labeling.services.access import Role
from labeling.web.pages import dataset_page, posted, refusals_in, show, user_of
from labeling.web.settings_forms import ArchiveForm, ClassForm, MergeForm, NewClassesForm


@dataset_page(Role.OWNER)
def class_list(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    form = NewClassesForm(posted(request), dataset=dataset)
    if form.is_valid():
        with refusals_in(form):
            names = form.cleaned_data["names"]
            added = classes.add_classes(user=user_of(request), dataset=dataset, names=names)
            return _done(request, dataset, f"The classes include {', '.join(map(str, added))}.")
    counts = overview.class_counts(dataset)
    return show(request, "settings/classes.html", dataset, form=form, classes=counts)


@dataset_page(Role.OWNER)
def class_page(request: HttpRequest, dataset: Dataset, class_id: int) -> HttpResponse:
    user, shown = user_of(request), get_object_or_404(dataset.classes.active(), pk=class_id)
    edit = ClassForm(posted(request, "edit"), initial=forms.model_to_dict(shown))
    merge = MergeForm(posted(request, "merge"), merged=shown)
    archive = ArchiveForm(posted(request, "archive"))
    if edit.is_valid():
        with refusals_in(edit):
            classes.edit_class(user=user, dataset=dataset, class_id=class_id, **edit.cleaned_data)
            return _done(request, dataset, f"The class {edit.cleaned_data['name']} is saved.")
    if merge.is_valid():
        with refusals_in(merge):
            into = merge.cleaned_data["into"].name
            classes.merge_class(user=user, dataset=dataset, class_id=class_id, into=into)
            return _done(request, dataset, f"The class {shown} is merged into {into}.")
    if archive.is_valid():
        with refusals_in(archive):
            classes.archive_class(user=user, dataset=dataset, class_id=class_id)
            return _done(request, dataset, f"The class {shown} is archived.")
    counts = next(each for each in overview.class_counts(dataset) if each["id"] == class_id)
    return show(
        request,
        "settings/class.html",
        dataset,
        shown=counts,
        edit=edit,
        merge=merge,
        archive=archive,
    )


def _done(request: HttpRequest, dataset: Dataset, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("classes", dataset.pk)
