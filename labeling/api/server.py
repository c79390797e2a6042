"""Waitress, taught to refuse in the API's shape what never reaches Django."""

import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from waitress import create_server
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.proxy_headers import proxy_headers_middleware
from waitress.task import ErrorTask
from waitress.utilities import Error

from labeling import limits
from labeling.api.errors import OUTAGE, failure

THREADS = 8
# A browser keeps up to six open. Many systems allow a process 1,024 files.
CONNECTIONS = 800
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


class _Unavailable(Error):
    code, reason = 503, "Service Unavailable"


class _Body(OverflowableBuffer):
    """On a full disk it drops the rest, since a client that is cut off would read no reply."""

    lost = False

    def append(self, data: bytes) -> None:
        try:
            if not self.lost:
                super().append(data)
        except OSError:
            self.lost = True
            with suppress(OSError):
                self.close()


class _Parser(HTTPRequestParser):
    def parse_header(self, header: bytes) -> None:
        super().parse_header(header)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Body(self.adj.inbuf_overflow)

    def received(self, data: bytes) -> int:
        consumed: int = super().received(data)
        if self.completed and self.body_rcv is not None and self.body_rcv.buf.lost:
            self.error = _Unavailable(OUTAGE)
        return consumed


class _Channel(HTTPChannel):
    error_task_class = _JsonError
    parser_class = _Parser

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


def _behind_proxy(application: WSGIApplication) -> WSGIApplication:
    """Take the scheme and the client's address from a proxy, and from nobody else.

    Waitress alone would trust either one address or all, and a container's address changes.
    """
    headers = {"x-forwarded-for", "x-forwarded-proto"}
    trusting: WSGIApplication = proxy_headers_middleware(application, "*", 1, headers)
    doubting: WSGIApplication = proxy_headers_middleware(application)

    def serve(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        peer = ip_address(environ["REMOTE_ADDR"])
        trusted = settings.BEHIND_PROXY and any(peer in network for network in settings.PROXIES)
        return (trusting if trusted else doubting)(environ, start_response)

    return serve


def server_on(listener: socket.socket) -> Any:
    server = create_server(
        _behind_proxy(_without_charset(get_wsgi_application())),
        sockets=[listener],
        threads=THREADS,
        connection_limit=CONNECTIONS,
        asyncore_use_poll=True,
        clear_untrusted_proxy_headers=False,  # `_behind_proxy` does.
        max_request_body_size=limits.FILE_BYTES + limits.REQUEST_BYTES,
    )
    server.channel_class = _Channel
    return server
