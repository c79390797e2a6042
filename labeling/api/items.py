"""Items that a program sends, and items' images."""

from collections.abc import Mapping
from typing import Any

from django.http import FileResponse
from rest_framework import serializers

from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.shapes import Body, OpenReply
from labeling.errors import BadInput
from labeling.files.values import as_label, check_values
from labeling.services import items
from labeling.services.access import Role
from labeling.services.ingest import NewItem

routes = Routes()


class SentItem(Body):
    external_id = serializers.JSONField(
        required=False, allow_null=True, help_text="Your own id: a text or a number."
    )
    data = serializers.DictField(allow_empty=False)  # type: ignore[assignment]
    label = serializers.JSONField(  # type: ignore[assignment]
        required=False, allow_null=True, help_text="A class's name."
    )


class AdditionReply(OpenReply):
    added = serializers.IntegerField()
    duplicates = serializers.IntegerField(help_text="Items that were there already.")
    labelled = serializers.IntegerField()
    identical = serializers.IntegerField(help_text="New items that look like another new one.")


@routes.post(
    DATASET + "items/",
    role=Role.OWNER,
    consumes={"application/json": SentItem(many=True)},
    reply=AdditionReply,
    status=[201, 200],
)
def add_items(call: Call) -> dict[str, int]:
    """Add a batch of items, all or none.

    An id sent again is the same item, or a 409 if its data differs, so a batch is safe to retry.
    A label replaces the item's label. The status is 200 when no item was new.
    """
    report = items.add_items(**call.scope, items=_read_items(call.sent))
    call.status = 201 if report["added"] else 200
    return report


@routes.get(
    "items/<int:item_id>/image", role=Role.ANNOTATOR, produces=["image/*"], name="item-image"
)
def get_image(call: Call, item_id: int) -> FileResponse:
    """Download an item's image."""
    image = items.open_image(user=call.user, item_id=item_id)
    return FileResponse(image, headers={"Cache-Control": "private, max-age=86400"})


def _read_items(body: Any) -> list[NewItem]:
    """Checked by hand: a serializer takes ten times as long for a large batch."""
    if not isinstance(body, list):
        raise BadInput('Send a list of items, each like {"external_id": "1", "data": {...}}.')
    return [_item(f"Item {number}", sent) for number, sent in enumerate(body, 1)]


def _item(where: str, sent: Any) -> NewItem:
    if not isinstance(sent, Mapping) or not isinstance(sent.get("data"), dict) or not sent["data"]:
        raise BadInput(f'{where}: it needs "data", an object with at least one field.')
    if unknown := sent.keys() - {"external_id", "data", "label"}:
        raise BadInput(f"{where}: unknown field {min(unknown)!r}. Known: external_id, data, label.")
    ours = {name: sent.get(name) for name in ("external_id", "label")}
    for name, value in ours.items():
        if isinstance(value, list | dict):
            raise BadInput(f'{where}: "{name}" must be a text or a number.')
    check_values(ours, where)
    check_values(sent["data"], where)
    return NewItem(where, ours["external_id"], sent["data"], as_label(ours["label"]))
