"""The shape of each request body."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.values import as_label, check_values
from labeling.services.ingest import NewItem


def body_of(request: Request) -> Any:
    try:
        return request.data
    except RecursionError:
        raise TooLarge(f"The JSON is nested more than {limits.NESTING} deep.") from None


class Body(serializers.Serializer):
    @classmethod
    def read(cls, request: Request) -> dict[str, Any]:
        """A misspelt field is refused, so that it is not silently without effect."""
        body = cls(data=body_of(request))
        body.is_valid(raise_exception=True)
        if unknown := body.initial_data.keys() - body.fields.keys():
            raise BadInput(f"Unknown field {min(unknown)!r}. Known: {', '.join(body.fields)}.")
        return dict(body.validated_data)


class NewDataset(Body):
    name = serializers.CharField()
    kind = serializers.ChoiceField(["text", "table"])
    classes = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=limits.CLASSES
    )


class DatasetChanges(Body):
    name = serializers.CharField(required=False)
    method = serializers.CharField(required=False)
    strategy = serializers.CharField(required=False)
    synthesis = serializers.BooleanField(required=False)
    target = serializers.FloatField(required=False)
    budget = serializers.IntegerField(required=False, allow_null=True)


class NewImport(Body):
    file = serializers.FileField(allow_empty_file=True)
    id_column = serializers.CharField(required=False, allow_blank=True)
    text_column = serializers.CharField(required=False)
    label_column = serializers.CharField(required=False, allow_blank=True)
    add_classes = serializers.BooleanField(required=False)


class NewMember(Body):
    user = serializers.CharField()
    role = serializers.CharField()


class NewClass(Body):
    name = serializers.CharField()


class ClassChanges(Body):
    name = serializers.CharField(required=False)
    description = serializers.CharField(required=False, allow_blank=True)


class Merge(Body):
    into = serializers.CharField()


class QueryRequest(Body):
    count = serializers.IntegerField(default=10)
    skipped = serializers.BooleanField(default=False)


class NewAnswer(Body):
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]


def read_items(request: Request) -> list[NewItem]:
    """Checked by hand: a serializer takes ten times as long for a large batch."""
    body = body_of(request)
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
