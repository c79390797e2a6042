"""Waitress, taught to refuse in the API's shape what never reaches Django."""

import re
import socket
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.core.wsgi import get_wsgi_application
from waitress import create_server
from waitress.channel import HTTPChannel
from waitress.task import ErrorTask

from labeling import limits
from labeling.api.errors import failure

THREADS = 8
_OTHER_PARAMETERS = re.compile(r";(?!\s*boundary=)[^;]*", re.IGNORECASE)


class _JsonError(ErrorTask):
    def execute(self) -> None:
        error = self.request.error
        detail = f"{error.reason}: {error.body}"
        if error.code == 413:
            detail = (
                f"The request is too large. A file may have {limits.FILE_BYTES / 1024**3:g} GB, "
                f"and any other body {limits.REQUEST_BYTES / 1024**2:g} MB."
            )
        body = failure(error.code, detail).content
        self.status = f"{error.code} {error.reason}"
        self.response_headers.append(("Content-Type", "application/json"))
        self.set_close_on_finish()
        self.content_length = len(body)
        self.write(body)


class _Channel(HTTPChannel):
    error_task_class = _JsonError

    def send_continue(self) -> None:
        """Waitress would invite the gigabytes that it has already decided to refuse."""
        if not self.request.error:
            super().send_continue()


def _without_charset(application: WSGIApplication) -> WSGIApplication:
    """All is UTF-8 here. Django would decode the query string with any codec that a request names,
    and fail before any middleware runs."""

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if "CONTENT_TYPE" in environ:
            environ["CONTENT_TYPE"] = _OTHER_PARAMETERS.sub("", environ["CONTENT_TYPE"])
        return application(environ, start_response)

    return serve


def server_on(listener: socket.socket) -> Any:
    server = create_server(
        _without_charset(get_wsgi_application()),
        sockets=[listener],
        threads=THREADS,
        max_request_body_size=limits.FILE_BYTES + limits.REQUEST_BYTES,
    )
    server.channel_class = _Channel
    return server
