"""The reply to an error that no view expected: an outage is a 503, anything else a 500."""

import sys
from http import HTTPStatus

from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.views.defaults import server_error

from labeling.api.errors import OUTAGE, RETRY_AFTER, failure
from labeling.outages import is_outage


def unexpected(request: HttpRequest) -> HttpResponse:
    """As Django's `handler500`, this also sees what fails in a middleware."""
    if not is_outage(sys.exception()):
        return server_error(request)
    status = HTTPStatus.SERVICE_UNAVAILABLE
    if request.path.startswith("/api/"):
        return failure(status, OUTAGE, RETRY_AFTER)
    # Without the request, whose user and messages are in the database.
    page = render_to_string("refusal.html", {"status": status, "reason": OUTAGE})
    return HttpResponse(page, status=status, headers=RETRY_AFTER)
