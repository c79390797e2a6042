"""Every failure under /api/ has one shape: `{"detail": "what is wrong"}`."""

from collections.abc import Iterator
from http import HTTPStatus
from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.deprecation import MiddlewareMixin
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import APIException, UnsupportedMediaType, ValidationError

from labeling.errors import NotNow, Refusal

DETAIL_CHARACTERS = 4_000
OUTAGE = (
    "The server cannot reach its database or its files, or its disk is full. Saved answers are "
    "safe. Try again shortly; the server's log has the details."
)
RETRY_AFTER = {"Retry-After": "5"}
# For replies that Django makes before or after a view.
_FROM_DJANGO = {
    400: "The server cannot use this request. Is its host name missing from FEWLABEL_HOSTS?",
    500: "The fault is on the server, and its log has the details.",
}


def failure(status: int, detail: str, headers: dict[str, str] | None = None) -> JsonResponse:
    """A detail may quote what was sent, which can be huge, or not be text at all."""
    if len(detail) > DETAIL_CHARACTERS:
        detail = f"{detail[: DETAIL_CHARACTERS // 2]} … {detail[-DETAIL_CHARACTERS // 2 :]}"
    printable = detail.encode(errors="backslashreplace").decode()
    return JsonResponse({"detail": printable}, status=status, headers=headers)


def handle(error: Exception, context: dict[str, Any]) -> JsonResponse | None:
    match error:
        case NotNow():
            return failure(error.status, str(error), {"Retry-After": str(error.wait)})
        case Refusal():
            return failure(error.status, str(error))
        case RequestDataTooBig():
            megabytes = settings.DATA_UPLOAD_MAX_MEMORY_SIZE / 1024**2
            return failure(413, f"The request is over {megabytes:g} MB.")
        case TooManyFieldsSent() | TooManyFilesSent():
            return failure(413, "The request has too many fields or files.")
        case ValidationError():
            return failure(400, " ".join(_messages(error.detail)))
        case UnsupportedMediaType():
            wanted = " or ".join(context["view"].media_types)
            return failure(415, f"Send the body with the Content-Type {wanted}.")
        case APIException():
            challenge = {"WWW-Authenticate": "Bearer"} if error.status_code == 401 else None
            return failure(error.status_code, str(error.detail), challenge)
    return None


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
    return failure(
        404, "There is no such call. Calls start with /api/v1/; is a final slash missing?"
    )


class JsonFailures(MiddlewareMixin):
    """Replace the error pages that Django would send to a script."""

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        status = response.status_code
        if status < 400 or isinstance(response, JsonResponse) or request.path[:5] != "/api/":
            return response
        response.content = failure(
            status, _FROM_DJANGO.get(status) or f"{HTTPStatus(status).phrase}."
        ).content
        response["Content-Type"] = "application/json"
        response["Content-Length"] = len(response.content)
        return response
