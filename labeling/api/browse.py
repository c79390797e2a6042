"""Looking through items."""

import re
from typing import Any

from rest_framework import serializers

from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.pages import Page
from labeling.api.queries import QueryItem
from labeling.api.shapes import Id, OpenReply, Params, Reply
from labeling.models import Answer, Item
from labeling.services.access import Role
from labeling.services.browsing import describing
from labeling.services.browsing.finding import MOST_ALIKE, ORDERS, Filters, Found, find, find_one

BROWSE = DATASET + "browse/"
routes = Routes()


class BrowseFilters(Params):
    q = serializers.CharField(
        required=False, max_length=500, help_text="Words that must all occur, or their beginnings."
    )
    label = serializers.CharField(  # type: ignore[assignment]
        required=False, help_text="A class's name: as a label or, on an open item, as a suggestion."
    )
    source = serializers.ChoiceField(Item.Source.values, required=False)  # type: ignore[assignment]
    annotator = serializers.CharField(required=False, help_text="Someone who answered it.")
    flagged = serializers.BooleanField(required=False)
    confidence_from = serializers.FloatField(required=False, min_value=0, max_value=1)
    confidence_to = serializers.FloatField(required=False, min_value=0, max_value=1)
    area = serializers.RegexField(
        re.compile(r"^[0-9]{1,5}(,[0-9]{1,5}){3}$"),
        required=False,
        help_text="`left,top,right,bottom` on the map.",
    )
    like = Id(required=False, help_text=f"An item's id: the {MOST_ALIKE} nearest, nearest first.")
    order = serializers.ChoiceField(ORDERS, required=False)

    def validate_area(self, area: str) -> tuple[int, ...]:
        return tuple(map(int, area.split(",")))


class FoundItem(QueryItem):
    source = serializers.ChoiceField(Item.Source.values)  # type: ignore[assignment]
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    suggestion = serializers.CharField(allow_null=True, help_text="The guess for an open item.")
    confidence = serializers.FloatField(allow_null=True)
    colour = serializers.CharField(allow_null=True, help_text="Its class's, in CSS.")
    withheld = serializers.BooleanField(help_text="Showing its label could sway an answer.")
    flagged = serializers.BooleanField()


class FoundAnswer(Reply):
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    author = serializers.CharField(allow_null=True)
    how = serializers.ChoiceField(Answer.How.values)
    created_at = serializers.DateTimeField()


class FoundFlag(Reply):
    author = serializers.CharField(allow_null=True)
    note = serializers.CharField()


class FoundItemDetail(FoundItem):
    answers = FoundAnswer(many=True)
    flags = FoundFlag(many=True)


class FoundCount(Reply):
    count = serializers.IntegerField()
    unsearched = serializers.IntegerField(help_text="New items that `q` cannot find yet.")


class MapClass(Reply):
    name = serializers.CharField()
    colour = serializers.CharField()


class MapReply(OpenReply):
    side = serializers.IntegerField(help_text="The largest x and y.")
    count = serializers.IntegerField(help_text="Matching items that have a place.")
    classes = MapClass(many=True)
    ids = serializers.ListField(child=serializers.IntegerField())
    x = serializers.ListField(child=serializers.IntegerField())
    y = serializers.ListField(child=serializers.IntegerField())
    labels = serializers.ListField(
        child=serializers.IntegerField(), help_text="Positions in `classes`, or -1."
    )
    open = serializers.ListField(
        child=serializers.BooleanField(), help_text="Where the label is only a suggestion."
    )


def _found(call: Call) -> Found:
    return find(**call.scope, filters=Filters(**call.params))


@routes.get(BROWSE, role=Role.REVIEWER, params=BrowseFilters, reply=FoundItem, paged=True)
def browse_items(call: Call) -> Page:
    """Search and filter items.

    Nothing that could sway a blind answer is shown, matched or sorted by. During an audit, that
    is every suggestion.
    """
    found = _found(call)
    page = call.page(range(len(found.rows)))
    page.results = describing.describe_rows(call.dataset, found, found.rows[page.results].tolist())
    return page


@routes.get(BROWSE + "count/", role=Role.REVIEWER, params=BrowseFilters, reply=FoundCount)
def count_items(call: Call) -> dict[str, int]:
    """Count the items that match."""
    found = _found(call)
    return {"count": len(found.rows), "unsearched": found.unsearched}


@routes.get(BROWSE + "map/", role=Role.REVIEWER, params=BrowseFilters, reply=MapReply)
def map_items(call: Call) -> dict[str, Any]:
    """Get the matching items as points on a 2-D map.

    The lists run in parallel and hold a sample of at most 20,000. The first call has the map
    drawn in the background; they are empty until then.
    """
    return describing.describe_map(call.dataset, _found(call))


@routes.get(BROWSE + "<int:item_id>/", role=Role.REVIEWER, reply=FoundItemDetail)
def browse_item(call: Call, item_id: int) -> dict[str, Any]:
    """Get an item with its label or suggestion, its answers and its flags."""
    return describing.describe_one(call.dataset, find_one(**call.scope, item_id=item_id))
