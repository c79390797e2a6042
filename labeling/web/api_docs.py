"""The API's schema, and the reference page that is rendered from it. Neither needs signing in."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe

from labeling import limits
from labeling.api.schema import FAILURES, document

PREFIX = "/api/v1/"
_BOUNDS = {
    "minimum": "At least {:,}.",
    "maximum": "At most {:,}.",
    "maxItems": "At most {:,}.",
    "maxLength": "At most {:,} characters.",
}

Schema = dict[str, Any]


@dataclass(frozen=True)
class Row:
    name: str
    type: SafeString
    required: bool
    meaning: SafeString


@csrf_exempt
@require_safe
def schema(request: HttpRequest) -> JsonResponse:
    return JsonResponse(document())


@csrf_exempt
@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    calls = [
        _call(method, path, operation)
        for path, methods in document()["paths"].items()
        for method, operation in methods.items()
    ]
    groups = [
        tag | {"calls": [call for call in calls if tag["name"] in call["tags"]]}
        for tag in document()["tags"]
    ]
    context = {
        "groups": [group for group in groups if group["calls"]],
        "shapes": {name: _rows(shape) for name, shape in _shapes().items() if _is_linked(name)},
        "failures": {status: _prose(meaning) for status, meaning in FAILURES.items()},
        "base_url": request.build_absolute_uri(PREFIX),
        "limits": limits,
        "rate_limit": settings.RATE_LIMIT,
    }
    return render(request, "api/reference.html", context)


def _shapes() -> dict[str, Schema]:
    return document()["components"]["schemas"]


def _call(method: str, path: str, operation: Schema) -> dict[str, Any]:
    bodies = operation.get("requestBody", {}).get("content", {})
    replies = {status: each for status, each in operation["responses"].items() if status < "300"}
    contents = next(iter(replies.values())).get("content", {})
    return operation | {
        "method": method,
        "path": path.removeprefix(PREFIX),
        "role": operation.get("x-role"),
        "summary": _prose(operation["summary"]),
        "paragraphs": map(_prose, filter(None, operation.get("description", "").split("\n\n"))),
        "query": [
            _row(each["name"], each["schema"] | each, each.get("required", False))
            for each in operation.get("parameters", [])
            if each["in"] == "query"
        ],
        "statuses": list(replies),
        "body": _content(bodies),
        "reply": _content(contents),
    }


def _content(by_media_type: dict[str, Schema]) -> dict[str, Any] | None:
    """Of several media types, the first one's fields stand for all."""
    if not by_media_type:
        return None
    shape = next(iter(by_media_type.values()))["schema"]
    name = _name(shape.get("items", shape))
    return {
        "media_types": list(by_media_type),
        "is_list": "items" in shape,
        "rows": _rows(_shapes()[name]) if name else [],
    }


def _rows(shape: Schema) -> list[Row]:
    required = shape.get("required", [])
    return [_row(name, each, name in required) for name, each in shape["properties"].items()]


def _row(name: str, field: Schema, required: bool) -> Row:
    return Row(name, _type(field), required, _prose(" ".join(_meaning(field))))


def _meaning(field: Schema) -> Iterator[str]:
    yield field.get("description", "")
    if choices := field.get("items", field).get("enum"):
        listed = ", ".join(f"`{each}`" for each in choices if each)
        yield f"{'Any' if 'items' in field else 'One'} of {listed}."
    for key, sentence in _BOUNDS.items():
        if key in field and field[key] < 2**31 - 1:
            yield sentence.format(field[key])
    if "default" in field:
        yield f"Default: `{str(field['default']).lower()}`."


def _type(field: Schema) -> SafeString:
    if name := _name(field):
        shown = format_html('<a href="#shape-{0}">{0}</a>', name)
    elif "items" in field:
        shown = format_html("list of {}", _type(field["items"]))
    elif "oneOf" in field:
        shown = format_html_join(" or ", "{}", ([_type(each)] for each in field["oneOf"]))
    else:
        special = {"binary": "file", "date-time": "time"}.get(field.get("format", ""))
        shown = escape(special or field.get("type", "any"))
    return format_html("{} or null", shown) if field.get("nullable") and shown != "any" else shown


def _name(field: Schema) -> str:
    """The shape that a field refers to, if any."""
    return field.get("allOf", [field])[0].get("$ref", "").rpartition("/")[2]


def _is_linked(name: str) -> bool:
    """Shapes that are only ever a whole body or reply are shown with their calls."""
    fields = (field for shape in _shapes().values() for field in shape["properties"].values())
    return any(_name(field.get("items", field)) == name for field in fields)


def _prose(text: str) -> SafeString:
    return mark_safe(re.sub("`(.+?)`", r"<code>\1</code>", escape(text.strip())))
