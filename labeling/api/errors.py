"""Every refusal has one shape: `{"detail": "what is wrong"}`."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from labeling import limits
from labeling.errors import BadInput, Refusal, TooLarge


def handle(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ValidationError):
        error = BadInput(" ".join(_messages(error.detail)))
    elif isinstance(error, RequestDataTooBig):
        error = TooLarge(f"The request is over {limits.REQUEST_BYTES // 1024**2} MB.")
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=error.status)
    return exception_handler(error, context)


def _messages(detail: Any, field: str = "") -> Iterator[str]:
    if isinstance(detail, dict):
        for name, inner in detail.items():
            yield from _messages(inner, field if name == "non_field_errors" else f"{field}{name}: ")
    elif isinstance(detail, list):
        for inner in detail:
            yield from _messages(inner, field)
    else:
        yield f"{field}{detail}"


@csrf_exempt
def unknown(request: HttpRequest) -> JsonResponse:
    """Also keeps Django from redirecting to a final slash, which would turn a POST into a GET."""
    return JsonResponse({"detail": "There is no such call. Is a final slash missing?"}, status=404)
