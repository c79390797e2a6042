"""The browse page: search, filters and the map, and the page of one item."""

from hashlib import sha256
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, QueryDict
from rest_framework.exceptions import ValidationError

from labeling.api.browse import BrowseFilters
from labeling.errors import BadInput, Conflict
from labeling.models import Dataset, Item, Job, User
from labeling.services.access import Role
from labeling.services.browsing import describing
from labeling.services.browsing.finding import ORDERS, Filters, Found, find, find_one
from labeling.web.excerpts import excerpt
from labeling.web.pages import dataset_page, show, user_of

PER_PAGE = 48
SHOWN_SELECTIONS = 3
CONFIDENCES = {
    "0-0.499": "Under 50%",
    "0.5-0.799": "50% to 80%",
    "0.8-0.949": "80% to 95%",
    "0.95-1": "95% or more",
}


@dataset_page(Role.REVIEWER)
def browse(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    asked = request.GET
    mine = dataset.bulks.filter(author=user_of(request), undone_at=None)
    try:
        found = find(user=user_of(request), dataset=dataset, filters=filters_in(asked))
    except (BadInput, Conflict) as refusal:
        results: dict[str, Any] = {"refusal": str(refusal)}
    else:
        results = _results(dataset, found, asked)
    return show(
        request,
        "browse/page.html",
        dataset,
        asked=asked,
        selections=mine.select_related("label").order_by("-id")[:SHOWN_SELECTIONS],
        menus=[(*menu, asked.get(menu[0])) for menu in _menus(dataset)],
        classes=_class_names(dataset),
        preparing=dataset.jobs.unfinished().filter(kind=Job.Kind.MAP).exists(),
        drawn=dataset.array_files.filter(name="map").exists(),
        map_query=_as_api_params(asked).urlencode(),
        **results,
    )


@dataset_page(Role.REVIEWER)
def item(request: HttpRequest, dataset: Dataset, item_id: int) -> HttpResponse:
    found = find_one(user=user_of(request), dataset=dataset, item_id=item_id)
    described = describing.describe_one(dataset, found)
    return show(request, "browse/item.html", dataset, item=described, classes=_class_names(dataset))


def filters_in(asked: QueryDict) -> Filters:
    try:
        return Filters(**BrowseFilters.read(_as_api_params(asked)))
    except ValidationError as error:
        names = ", ".join(map(str, error.detail))
        raise BadInput(f"This address has a filter that cannot be used: {names}.") from None


def fingerprint(found: Found) -> str:
    """Tells whether "all that match" still are the items that the page counted."""
    return sha256(found.ids.tobytes()).hexdigest()


def _as_api_params(asked: QueryDict) -> QueryDict:
    """The form also sends its empty fields, and has one menu for both ends of the confidence."""
    low, _, high = asked.get("confidence", "").partition("-")
    ends = {"confidence_from": low, "confidence_to": high}
    params = QueryDict(mutable=True)
    for name in BrowseFilters().get_fields():
        if value := asked.get(name, ends.get(name, "")).strip():
            params[name] = value
    return params


def _results(dataset: Dataset, found: Found, asked: QueryDict) -> dict[str, Any]:
    page = Paginator(range(len(found.rows)), PER_PAGE).get_page(asked.get("page"))
    items = describing.describe_rows(dataset, found, found.rows[list(page)].tolist())
    columns, named = dataset.columns_with("feature"), dataset.kind == Dataset.Kind.TABLE
    for each in items:
        each["excerpt"] = excerpt(each["data"], columns, asked.get("q", ""), named=named)
    return {
        "page": page,
        "items": items,
        "unsearched": found.unsearched,
        "auditing": found.shown.auditing,
        "fingerprint": fingerprint(found),
    }


def _menus(dataset: Dataset) -> list[tuple[str, str, str, list[tuple[Any, Any]]]]:
    """Each one's name, title, words for no choice, and options."""
    members = User.objects.filter(memberships__dataset=dataset) | User.objects.filter(
        is_superuser=True
    )
    people = sorted(set(members.values_list("username", flat=True)), key=str.casefold)
    orders = [(order, f"{order.replace('_', ' ').capitalize()} first") for order in ORDERS[1:]]
    return [
        ("label", "Class", "Any", [(name, name) for name in _class_names(dataset)]),
        ("source", "Source", "Any", list(Item.Source.choices)),
        ("annotator", "Answered by", "Anyone", [(name, name) for name in people]),
        ("confidence", "Confidence", "Any", list(CONFIDENCES.items())),
        ("flagged", "Flag", "Any", [("true", "Flagged"), ("false", "Not flagged")]),
        ("order", "Order", "Default", orders),
    ]


def _class_names(dataset: Dataset) -> list[str]:
    return sorted(dataset.classes.active().values_list("name", flat=True), key=str.casefold)
