"""One declaration gives a call its URL, its checks, its reply and its entry in the schema."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partialmethod
from typing import Any, TypedDict, TypeVar, Unpack, cast

from django.http import HttpResponseBase
from django.urls import URLPattern, path
from rest_framework.parsers import BaseParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer, FileField
from rest_framework.views import APIView

from labeling.api.pages import PageParams, Pager
from labeling.api.parsers import Json, too_deep
from labeling.api.shapes import Body, Params, Reply
from labeling.errors import NotFound
from labeling.models import Dataset, User
from labeling.services import access

DATASET = "datasets/<int:dataset_id>/"
View = TypeVar("View", bound=Callable[..., Any])


class Options(TypedDict, total=False):
    role: access.Role
    """The least role. Checked before the body is read wherever the path names a data set."""
    body: type[Body]
    consumes: Mapping[str, BaseSerializer]
    """In place of `body`, for a view that reads the request itself: each media type's shape."""
    params: type[Params]
    """The query string. A field's `source` is its key in `Call.params`, such as an ORM lookup."""
    reply: type[Reply]
    many: bool
    """The reply is a plain list. Only for lists with a small upper limit."""
    paged: bool
    """The view returns `call.page(rows)`."""
    produces: Sequence[str]
    """In place of `reply`, for a view that returns a Django response: its media types."""
    status: Sequence[int]
    """The statuses of success. The first is sent unless the view sets `Call.status`."""
    name: str


@dataclass
class Endpoint:
    method: str
    route: str
    view: Callable[..., Any]
    options: Options

    @property
    def statuses(self) -> Sequence[int]:
        has_content = "reply" in self.options or "produces" in self.options
        return self.options.get("status", [200 if has_content else 204])

    @cached_property
    def params(self) -> type[Params] | None:
        own = self.options.get("params")
        if not self.options.get("paged"):
            return own
        return type(own.__name__, (own, PageParams), {}) if own else PageParams

    @cached_property
    def parser(self) -> BaseParser:
        fields = self.options.get("body", Body)().fields.values()
        has_file = any(isinstance(each, FileField) for each in fields)
        return MultiPartParser() if has_file else Json()

    @property
    def media_types(self) -> list[str]:
        return list(self.options.get("consumes", [self.parser.media_type]))

    @cached_property
    def _shape(self) -> Reply:
        """Made once: building a serializer costs more than using it."""
        return self.options["reply"]()

    def respond(self, request: Request, **parts: Any) -> HttpResponseBase:
        if any(part >= 2**63 if isinstance(part, int) else "\0" in part for part in parts.values()):
            raise NotFound("Nothing can have such an id or name.")  # Nor can databases look for it.
        call = Call(request, self, self.statuses[0])
        if "dataset_id" in parts:
            call.dataset = access.get_dataset(
                user=call.user, dataset_id=parts.pop("dataset_id"), role=self.options["role"]
            )
        if self.params:
            call.params = self.params.read(request.query_params)
        if self.options.get("paged"):
            call.page = Pager(request, call.params.pop("limit"), call.params.pop("cursor", None))
        result = self.view(call, **parts)
        if isinstance(result, HttpResponseBase):
            return result
        return Response(self._render(result), status=call.status)

    def _render(self, result: Any) -> Any:
        if "reply" not in self.options:
            return None
        shown = self._shape.to_representation
        if self.options.get("paged"):
            return {"results": [shown(row) for row in result.results], "next": result.next}
        return [shown(row) for row in result] if self.options.get("many") else shown(result)


@dataclass
class Call:
    """What a view gets, before the remaining parts of its path."""

    request: Request
    endpoint: Endpoint
    status: int
    params: dict[str, Any] = field(default_factory=dict)
    dataset: Dataset = field(init=False, repr=False)
    page: Pager = field(init=False, repr=False)

    @property
    def user(self) -> User:
        return cast(User, self.request.user)

    @property
    def scope(self) -> dict[str, Any]:
        """The two arguments that most services start with."""
        return {"user": self.user, "dataset": self.dataset}

    @cached_property
    def body(self) -> dict[str, Any]:
        try:
            return self.endpoint.options["body"].read(self.sent)
        except RecursionError:
            raise too_deep() from None

    @property
    def sent(self) -> Any:
        """The body, parsed but not checked. None at all is an empty object."""
        return self.request.data if self.request.stream else {}


class Routes(list[Endpoint]):
    """A module's endpoints. Each view's docstring is its public description."""

    def _add(self, method: str, route: str, **options: Unpack[Options]) -> Callable[[View], View]:
        def register(view: View) -> View:
            self.append(Endpoint(method, route, view, options))
            return view

        return register

    get = partialmethod(_add, "GET")
    post = partialmethod(_add, "POST")
    put = partialmethod(_add, "PUT")
    patch = partialmethod(_add, "PATCH")
    delete = partialmethod(_add, "DELETE")


class EndpointView(APIView):
    """Serves one path, whose methods may be declared in different modules."""

    endpoints: dict[str, Endpoint]
    http_method_names = ["get", "post", "put", "patch", "delete", "head"]

    @property
    def endpoint(self) -> Endpoint | None:
        method = getattr(self.request, "method", "")
        return self.endpoints.get("GET" if method == "HEAD" else method)

    @property
    def media_types(self) -> list[str]:
        return self.endpoint.media_types if self.endpoint else [Json.media_type]

    def get_parsers(self) -> list[BaseParser]:
        return [self.endpoint.parser if self.endpoint else Json()]

    def respond(self, request: Request, **parts: Any) -> HttpResponseBase:
        assert self.endpoint
        return self.endpoint.respond(request, **parts)


def patterns(endpoints: Iterable[Endpoint]) -> list[URLPattern]:
    by_route: dict[str, dict[str, Endpoint]] = {}
    for endpoint in endpoints:
        by_route.setdefault(endpoint.route, {})[endpoint.method] = endpoint
    return [_pattern(route, methods) for route, methods in by_route.items()]


def _pattern(route: str, methods: dict[str, Endpoint]) -> URLPattern:
    handlers = {method.lower(): EndpointView.respond for method in methods}
    view: Any = type("View", (EndpointView,), {"endpoints": methods, **handlers})
    names = (each.options["name"] for each in methods.values() if "name" in each.options)
    return path(route, view.as_view(), name=next(names, None))
