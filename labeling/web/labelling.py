"""The labelling screen. It is drawn once; its script does the rest over the REST API."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from labeling import limits
from labeling.models import Dataset, LabelClass, User
from labeling.services.access import Role
from labeling.services.overview import next_step
from labeling.web.keys import assign_keys
from labeling.web.pages import dataset_page, show, user_of


@dataset_page(Role.ANNOTATOR)
def label(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    user = user_of(request)
    classes = _classes_with_keys(dataset)
    by_key = all(each["key"] for each in classes)
    if not by_key:
        classes.sort(key=lambda each: each["name"].casefold())
    setup = {
        "dataset": dataset.pk,
        "outbox": outbox_name(user, dataset),
        "classes": classes,
        "items": dataset.item_count,
        "columns": dataset.columns_with("feature"),
        "isText": dataset.kind == Dataset.Kind.TEXT,
        "hasSkipped": dataset.queries.skipped().filter(user=user).exists(),
    }
    context = {"classes": classes, "by_key": by_key, "name_length": limits.NAME_CHARACTERS}
    context |= {"setup": setup, "next_step": next_step(dataset)}
    return show(request, "label/page.html", dataset, **context)


def outbox_name(user: User, dataset: Dataset) -> str:
    """Where the browser keeps unsaved answers. Ids alone recur after a fresh install."""
    return f"fewlabel:{user.pk}:{dataset.pk}:{dataset.created_at.isoformat()}"


def _classes_with_keys(dataset: Dataset) -> list[dict[str, Any]]:
    # Merged and archived classes keep their keys unused, so that the others' stay in place.
    ever = list(dataset.classes.exclude(state=LabelClass.State.PENDING).order_by("id"))
    return [
        {"id": each.pk, "name": each.name, "description": each.description, "key": key}
        for each, key in zip(ever, assign_keys(each.name for each in ever), strict=True)
        if each.state == LabelClass.State.ACTIVE
    ]
