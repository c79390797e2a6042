"""The OpenAPI schema, which drf-spectacular generates from the endpoints' declarations."""

import inspect
import re
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse
from rest_framework import serializers

from labeling.api.endpoints import Endpoint
from labeling.api.shapes import Body, Reply
from labeling.api.urls import RESOURCES

FAILURES = {
    400: "The request cannot be used.",
    401: "The token is missing or not valid.",
    403: "Your role does not allow this, or a browser sent no CSRF token.",
    404: "There is no such thing, or it belongs to other people.",
    409: "It contradicts what is stored or, with `Retry-After`, is not ready yet.",
    413: "The request is over a limit on size.",
    415: "The body has the wrong Content-Type.",
    429: "Too many calls. `Retry-After` gives the seconds to wait.",
    503: "The database or the files are out of reach, or the disk is full. Try again shortly.",
}


class Failure(Reply):
    detail = serializers.CharField(help_text="What is wrong, in plain words.")


@cache
def document() -> dict[str, Any]:
    schema = SchemaGenerator().get_schema(public=True)
    schema["info"]["version"] = version("fewlabel")
    schema["tags"] = [
        {"name": _tag(module.__name__), "description": _unwrapped(module)} for module in RESOURCES
    ]
    return schema


class EndpointSchema(AutoSchema):
    @property
    def endpoint(self) -> Endpoint:
        return self.view.endpoints[self.method]  # type: ignore[attr-defined]

    def get_operation_id(self) -> str:
        return self.endpoint.view.__name__

    def get_summary(self) -> str:
        return _unwrapped(self.endpoint.view).partition("\n\n")[0]

    def get_description(self) -> str:  # type: ignore[override]
        return _unwrapped(self.endpoint.view).partition("\n\n")[2]

    def get_tags(self) -> list[str]:
        return [_tag(self.endpoint.view.__module__)]

    def get_auth(self) -> list[dict[str, Any]]:
        return [{"token": []}]

    def get_extensions(self) -> dict[str, Any]:
        role = self.endpoint.options.get("role")
        return {"x-role": role.value} if role else {}

    def get_override_parameters(self) -> list[Any]:
        wait = OpenApiParameter(
            "Retry-After", int, OpenApiParameter.HEADER, response=[409, 429, 503]
        )
        return [wait, *filter(None, [self.endpoint.params])]

    def get_request_serializer(self) -> Any:
        if body := self.endpoint.options.get("body"):
            return dict.fromkeys(self.endpoint.media_types, body)
        return self.endpoint.options.get("consumes")

    def get_response_serializers(self) -> Any:
        options = self.endpoint.options
        replies: dict[Any, Any] = {}
        for status in self.endpoint.statuses:
            said = f"{HTTPStatus(status).phrase}."
            if "produces" in options:
                for media_type in options["produces"]:
                    key = status, media_type.partition(";")[0]
                    replies[key] = OpenApiResponse(OpenApiTypes.BINARY, said)
            else:
                replies[status] = OpenApiResponse(self._reply(), said)
        for status, meaning in FAILURES.items():
            if status != 415 or self.get_request_serializer():
                replies[status] = OpenApiResponse(Failure, meaning)
        return replies

    def _reply(self) -> Any:
        options = self.endpoint.options
        if "reply" not in options:
            return None
        if options.get("paged"):
            return _page_of(options["reply"])
        return options["reply"](many=True) if options.get("many") else options["reply"]

    def _is_list_view(self, serializer: Any = None) -> bool:
        """Only what is declared so, where drf-spectacular would guess from the path."""
        return isinstance(serializer, serializers.ListSerializer)

    def _map_basic_serializer(self, serializer: Any, direction: Any) -> dict[str, Any]:
        shape = super()._map_basic_serializer(serializer, direction)
        if isinstance(serializer, Body) and direction == "request":
            shape["additionalProperties"] = False
        return shape


@cache
def _page_of(reply: type[Reply]) -> type[Reply]:
    fields = {
        "results": reply(many=True),
        "next": serializers.CharField(allow_null=True, help_text="The next page's URL."),
    }
    return type(f"{reply.__name__.removesuffix('Reply')}Page", (Reply,), fields)


def _tag(module: str) -> str:
    return module.rpartition(".")[2]


def _unwrapped(documented: Any) -> str:
    return re.sub(r"(?<!\n)\n(?!\n)", " ", inspect.getdoc(documented) or "")
