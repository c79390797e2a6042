"""Bringing in a file: choose it, confirm its preview, and start the import."""

from pathlib import PurePath
from typing import Any

from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from labeling import limits
from labeling.errors import BadInput, Refusal
from labeling.files.values import as_text
from labeling.models import Dataset, Import, User
from labeling.services import classes, datasets, imports
from labeling.services.access import Role
from labeling.services.imports import Preview
from labeling.web.import_forms import AdditionForm, ColumnsForm, FileForm, NewDatasetForm
from labeling.web.pages import dataset_page, page, posted, refusals_in, show, user_of

SHOWN_COLUMNS = 40
SHOWN_CLASSES = 200


@page
def choose_first_file(request: HttpRequest) -> HttpResponse:
    return _choose(request, None)


@dataset_page(Role.OWNER)
def choose_file(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    return _choose(request, dataset)


@page
def confirm_new(request: HttpRequest, import_id: int) -> HttpResponse:
    staged = imports.get_staged(user=user_of(request), import_id=import_id)
    initial = {"name": PurePath(staged.name).stem[: limits.NAME_CHARACTERS]}
    form = NewDatasetForm(posted(request), columns=imports.file_columns(staged), initial=initial)
    preview, fault = _preview(staged, form, kind=request.POST.get("kind"))
    if preview and posted(request, "confirm") and form.is_valid():
        with refusals_in(form):
            return redirect("dataset", _create(user_of(request), staged, form, preview).pk)
    context = _describe(preview) | {"form": form, "staged": staged, "fault": fault}
    return show(request, "imports/new.html", None, **context)


@dataset_page(Role.OWNER)
def confirm_addition(request: HttpRequest, dataset: Dataset, import_id: int) -> HttpResponse:
    staged = imports.get_staged(user=user_of(request), import_id=import_id)
    form = AdditionForm(posted(request), columns=imports.file_columns(staged))
    preview, fault = _preview(staged, form, into=dataset)
    new = classes.new_names(dataset, [name for name, _ in preview.classes] if preview else [])
    if preview and posted(request, "confirm") and form.is_valid():
        with refusals_in(form):
            consent = form.cleaned_data["add_classes"]
            if new and not consent:
                hint = "Agree to add the new classes, or correct the file."
                raise BadInput(f"{classes.unknown_class(dataset, new[0])} {hint}")
            imports.start_import(
                user=user_of(request),
                dataset=dataset,
                staged=staged,
                add_classes=consent,
                **form.chosen_columns(),
            )
            return redirect("dataset", dataset.pk)
    context = _describe(preview) | {"form": form, "staged": staged, "fault": fault}
    return show(request, "imports/addition.html", dataset, new_classes=set(new), **context)


def _choose(request: HttpRequest, dataset: Dataset | None) -> HttpResponse:
    form = FileForm(request.POST, request.FILES) if request.method == "POST" else FileForm()
    if form.is_valid():
        with refusals_in(form):
            staged = imports.stage_file(user=user_of(request), file=form.cleaned_data["file"])
            try:
                imports.file_columns(staged)
            except Refusal:
                imports.drop_staged(staged)
                raise
            if dataset:
                return redirect("add-file-preview", dataset.pk, staged.pk)
            return redirect("new-preview", staged.pk)
    return show(request, "imports/choose.html", dataset, form=form)


def _preview(staged: Import, form: ColumnsForm, **options: Any) -> tuple[Preview | None, str]:
    """The file as the form's columns read it, or why it cannot be read so."""
    try:
        preview = imports.preview_file(staged, **options, **form.chosen_columns())
    except Refusal as refusal:
        return None, str(refusal)
    form.start_from(preview.layout)
    return preview, ""


@transaction.atomic
def _create(user: User, staged: Import, form: NewDatasetForm, preview: Preview) -> Dataset:
    names = [name for name, _ in preview.classes] + form.cleaned_data["classes"]
    if not names:
        raise BadInput("The file has no labels yet, so type at least two classes.")
    dataset = datasets.create_dataset(
        user=user, name=form.cleaned_data["name"], kind=preview.layout.kind, classes=names
    )
    imports.start_import(
        user=user, dataset=dataset, staged=staged, add_classes=True, **form.chosen_columns()
    )
    return dataset


def _describe(preview: Preview | None) -> dict[str, Any]:
    if preview is None:
        return {}
    layout = preview.layout
    roles: dict[str | None, str] = {layout.id_column: "id", layout.label_column: "label"}
    roles |= dict.fromkeys(layout.feature_columns, "text" if layout.kind == "text" else "feature")
    # However wide the file, the columns that the user chose are in view.
    chosen = {name for name, role in roles.items() if role != "feature"}
    shown = [
        name for at, name in enumerate(preview.columns) if at < SHOWN_COLUMNS or name in chosen
    ]
    return {
        "preview": preview,
        "columns": [(name, roles.get(name, "")) for name in shown],
        "more_columns": len(preview.columns) - len(shown),
        "rows": [[as_text(row.get(name)) for name in shown] for row in preview.sample],
        "labelled": sum(count for _, count in preview.classes),
        "classes": preview.classes[:SHOWN_CLASSES],
        "more_classes": len(preview.classes[SHOWN_CLASSES:]),
    }
