"""Bringing in a file: choose it, confirm its preview, and start the import."""

from contextlib import suppress
from itertools import islice
from pathlib import PurePath

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from labeling import limits
from labeling.errors import BadInput, NotFound, Refusal, UnclearEncoding
from labeling.files.pictures import CONTENT_TYPES, THUMBNAIL
from labeling.models import Dataset, User
from labeling.services import classes, datasets, imports
from labeling.services.access import Role, require_creator
from labeling.web.import_forms import AdditionForm, FileForm, NewDatasetForm
from labeling.web.import_preview import SHOWN_ROWS, Draft
from labeling.web.pages import dataset_page, page, posted, refusals_in, show, user_of


@page
def choose_first_file(request: HttpRequest) -> HttpResponse:
    require_creator(user_of(request))
    return _choose(request, None)


@dataset_page(Role.OWNER)
def choose_file(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    return _choose(request, dataset)


@page
def confirm_new(request: HttpRequest, import_id: int) -> HttpResponse:
    draft = Draft(request, import_id, Dataset())
    name = PurePath(draft.staged.name.removesuffix(".gz")).stem[: limits.NAME_CHARACTERS]
    form = NewDatasetForm(posted(request), columns=draft.columns, initial={"name": name})
    draft.read_as(form, kind=request.POST.get("kind", ""))
    if draft.preview and posted(request, "confirm") and form.is_valid():
        with refusals_in(form):
            return redirect("dataset", _create(user_of(request), draft, form).pk)
    return show(request, "imports/new.html", None, form=form, **draft.describe())


@dataset_page(Role.OWNER)
def confirm_addition(request: HttpRequest, dataset: Dataset, import_id: int) -> HttpResponse:
    draft = Draft(request, import_id, dataset)
    form = AdditionForm(posted(request), columns=draft.columns)
    draft.read_as(form, kind=dataset.kind)
    found = draft.preview.classes if draft.preview else []
    new = classes.new_names(dataset, [name for name, count in found if count])
    if draft.preview and posted(request, "confirm") and form.is_valid():
        with refusals_in(form):
            consent = form.cleaned_data["add_classes"]
            if new and not consent:
                hint = "Agree to add the new classes, or correct the file."
                raise BadInput(f"{classes.unknown_class(dataset, new[0])} {hint}")
            imports.start_import(
                user=user_of(request),
                dataset=dataset,
                staged=draft.staged,
                add_classes=consent,
                **draft.options,
            )
            return redirect("dataset", dataset.pk)
    context = draft.describe() | {"form": form, "new_classes": set(new)}
    return show(request, "imports/addition.html", dataset, **context)


@page
def preview_picture(request: HttpRequest, import_id: int, number: int) -> HttpResponse:
    staged = imports.get_staged(user=user_of(request), import_id=import_id)
    with suppress(BadInput):
        rows = imports.read_staged(staged, Dataset()).table.rows()
        for at, row in enumerate(islice(rows, SHOWN_ROWS)):
            if at == number and row.picture:
                picture = row.picture()
                if thumbnail := picture.copies.get(THUMBNAIL):
                    return HttpResponse(thumbnail, CONTENT_TYPES[".jpg"])
                return HttpResponse(picture.content, CONTENT_TYPES[picture.suffix])
    raise NotFound("There is no such image.")


def _choose(request: HttpRequest, dataset: Dataset | None) -> HttpResponse:
    form = FileForm(request.POST, request.FILES) if request.method == "POST" else FileForm()
    if form.is_valid():
        with refusals_in(form):
            staged = imports.stage_file(user=user_of(request), file=form.cleaned_data["file"])
            try:
                with suppress(UnclearEncoding):  # The preview asks for it.
                    imports.read_staged(staged, dataset or Dataset())
            except Refusal:
                imports.drop_staged(staged)
                raise
            if dataset:
                return redirect("add-file-preview", dataset.pk, staged.pk)
            return redirect("new-preview", staged.pk)
    return show(request, "imports/choose.html", dataset, form=form)


@transaction.atomic
def _create(user: User, draft: Draft, form: NewDatasetForm) -> Dataset:
    assert draft.reading and draft.preview
    names = [name for name, _ in draft.preview.classes] + form.cleaned_data["classes"]
    if len(names) < 2:
        raise BadInput("Type at least two classes, each on a line of its own.")
    dataset = datasets.create_dataset(
        user=user, name=form.cleaned_data["name"], kind=draft.reading.kind, classes=names
    )
    imports.start_import(
        user=user, dataset=dataset, staged=draft.staged, add_classes=True, **draft.options
    )
    return dataset
