"""An owner's pages for adding, editing, merging and archiving classes."""

from collections import defaultdict

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from labeling.models import Dataset, User
from labeling.services import classes, overview, proposals
from labeling.services.access import Role
from labeling.web.class_forms import (
    ArchiveForm,
    ClassForm,
    MergeForm,
    NewClassesForm,
    VerdictForm,
)
from labeling.web.pages import dataset_page, posted, refusals_in, show, user_of


@dataset_page(Role.OWNER)
def class_list(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    user, verdict = user_of(request), VerdictForm(posted(request, "verdict"))
    form = NewClassesForm(None if verdict.is_bound else posted(request), dataset=dataset)
    if verdict.is_valid():
        with refusals_in(verdict):
            return _done(request, dataset, _settle(user, dataset, **verdict.cleaned_data))
    if form.is_valid():
        with refusals_in(form):
            names = form.cleaned_data["names"]
            added = classes.add_classes(user=user, dataset=dataset, names=names)
            return _done(request, dataset, f"The classes include {', '.join(map(str, added))}.")
    alike = defaultdict(list)
    for each in dataset.proposals.open().select_related("author", "item").order_by("id"):
        alike[each.key].append(each)
    return show(
        request,
        "settings/classes.html",
        dataset,
        form=form,
        verdict=verdict,
        proposed=list(alike.values()),
        classes=sorted(overview.class_counts(dataset), key=lambda each: each["name"].casefold()),
    )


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


def _settle(user: User, dataset: Dataset, proposal: int, verdict: str, withdraw: bool) -> str:
    if verdict == "decline":
        declined = proposals.decline_proposal(user=user, dataset=dataset, proposal_id=proposal)
        return f"The proposal {declined} is declined."
    added = proposals.accept_proposal(
        user=user, dataset=dataset, proposal_id=proposal, withdraw=withdraw
    )
    return f"The class {added} is added."


def _done(request: HttpRequest, dataset: Dataset, message: str) -> HttpResponse:
    messages.success(request, message)
    return redirect("classes", dataset.pk)
