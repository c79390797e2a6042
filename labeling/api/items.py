"""Items that a program sends, and items' images."""

import base64
import io
from collections.abc import Mapping
from itertools import islice
from typing import Any

from django.http import FileResponse
from rest_framework import serializers

from labeling import limits
from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.shapes import Body, OpenReply
from labeling.errors import BadInput, Refusal
from labeling.files.json_records import json_objects
from labeling.files.pictures import CONTENT_TYPES, Picture, read_picture
from labeling.files.values import as_label, check_values
from labeling.services import images, items
from labeling.services.access import Role
from labeling.services.ingest import NewItem

routes = Routes()

JSON_LINES = ("application/x-ndjson", "application/jsonl")
FIELDS = ("external_id", "data", "label", "image")


class SentItem(Body):
    external_id = serializers.JSONField(
        required=False, allow_null=True, help_text="Your own id: a text or a number."
    )
    data = serializers.DictField(  # type: ignore[assignment]
        required=False, help_text="Its columns. Only an image may come without any."
    )
    image = serializers.CharField(required=False, help_text="A JPEG, PNG or WebP file in Base64.")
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
    consumes={"application/json": SentItem(many=True)} | dict.fromkeys(JSON_LINES, SentItem()),
    reply=AdditionReply,
    status=[201, 200],
)
def add_items(call: Call) -> dict[str, Any]:
    """Add a batch of items, all or none.

    The body is a JSON list, or JSON Lines with one item a line.
    An id sent again is the same item, or a 409 if its data differs, so a batch is safe to retry.
    A label replaces the item's label. The status is 200 when no item was new.
    """
    report = items.add_items(**call.scope, items=read_items(call))
    call.status = 201 if report["added"] else 200
    return report


@routes.get(
    "items/<int:item_id>/image",
    role=Role.ANNOTATOR,
    produces=list(CONTENT_TYPES.values()),
    name="item-image",
)
def get_image(call: Call, item_id: int) -> FileResponse:
    """Download an item's image."""
    return _image(call, item_id, thumbnail=False)


@routes.get(
    "items/<int:item_id>/thumbnail",
    role=Role.ANNOTATOR,
    produces=list(CONTENT_TYPES.values()),
    name="item-thumbnail",
)
def get_thumbnail(call: Call, item_id: int) -> FileResponse:
    """Download an item's image with at most 256 pixels a side."""
    return _image(call, item_id, thumbnail=True)


def _image(call: Call, item_id: int, *, thumbnail: bool) -> FileResponse:
    file, content_type = images.open_image(user=call.user, item_id=item_id, thumbnail=thumbnail)
    headers = {"Cache-Control": "private, max-age=86400"}
    return FileResponse(file, content_type=content_type, headers=headers)


def read_items(call: Call) -> list[NewItem]:
    """Checked by hand: a serializer takes ten times as long for a large batch."""
    if call.request.content_type.partition(";")[0].strip().lower() in JSON_LINES:
        lines = io.StringIO(call.request.body.decode("utf-8-sig", "surrogateescape"), newline=None)
        rows = islice(json_objects(lines), limits.ITEMS_PER_REQUEST + 1)
        return [_item(f"Line {row.line}", row.values) for row in rows]
    if not isinstance(body := call.sent, list):
        raise BadInput('Send a list of items, each like {"external_id": "1", "data": {...}}.')
    return [_item(f"Item {number}", sent) for number, sent in enumerate(body, 1)]


def _item(where: str, sent: Any) -> NewItem:
    data = sent.get("data", {}) if isinstance(sent, Mapping) else None
    if not isinstance(data, dict) or not (data or "image" in sent):
        raise BadInput(f'{where}: it needs "data", an object with at least one field.')
    if unknown := sent.keys() - FIELDS:
        raise BadInput(f"{where}: unknown field {min(unknown)!r}. Known: {', '.join(FIELDS)}.")
    ours = {name: sent.get(name) for name in ("external_id", "label")}
    for name, value in ours.items():
        if isinstance(value, list | dict):
            raise BadInput(f'{where}: "{name}" must be a text or a number.')
    check_values(ours, where)
    check_values(data, where)
    picture = _picture(where, sent["image"]) if "image" in sent else None
    return NewItem(where, ours["external_id"], data, as_label(ours["label"]), picture)


def _picture(where: str, sent: Any) -> Picture:
    try:
        return read_picture(base64.b64decode(sent))
    except (TypeError, ValueError):
        raise BadInput(f'{where}: "image" must be a file in Base64.') from None
    except Refusal as error:
        raise type(error)(f"{where}: {error}") from None
