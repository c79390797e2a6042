"""Labelling what is selected on the browse page, and taking that back."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from labeling.errors import BadInput, Conflict, TooLarge
from labeling.models import Dataset
from labeling.services import bulk
from labeling.services.access import Role
from labeling.services.browsing.finding import find
from labeling.web.browse import filters_in, fingerprint
from labeling.web.pages import dataset_page, user_of


@require_POST
@dataset_page(Role.REVIEWER)
def label(request: HttpRequest, dataset: Dataset) -> HttpResponse:
    view, name = _view(request), request.POST.get("label", "")
    try:
        ids = _selected(request, dataset, view)
        done = bulk.label_items(user=user_of(request), dataset=dataset, item_ids=ids, label=name)
    except (BadInput, Conflict, TooLarge) as refusal:
        messages.error(request, str(refusal))
    else:
        view["labelled"] = str(done.pk)
    return _back(dataset, view)


@require_POST
@dataset_page(Role.REVIEWER)
def undo(request: HttpRequest, dataset: Dataset, bulk_id: int) -> HttpResponse:
    bulk.undo_bulk(user=user_of(request), dataset=dataset, bulk_id=bulk_id)
    messages.success(request, "Undone. Those items are as they were before.")
    return _back(dataset, _view(request))


def _selected(request: HttpRequest, dataset: Dataset, view: QueryDict) -> list[int]:
    if "all" not in request.POST:
        return [int(each) for each in request.POST.getlist("item") if _is_id(each)]
    found = find(user=user_of(request), dataset=dataset, filters=filters_in(view))
    if fingerprint(found) != request.POST["all"]:
        raise Conflict("Other items match by now, so nothing was labelled. Check them again.")
    return found.ids.tolist()


def _is_id(text: str) -> bool:
    return text.isdecimal() and len(text) < 19


def _view(request: HttpRequest) -> QueryDict:
    """The filters and page that the form was sent from."""
    view = QueryDict(request.POST.get("view", ""), mutable=True)
    view.pop("labelled", None)
    return view


def _back(dataset: Dataset, view: QueryDict) -> HttpResponse:
    return redirect(reverse("browse", args=[dataset.pk], query=view))
