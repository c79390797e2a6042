"""Log lines: JSON for programs, text for a terminal, and no secret in either."""

import json
import logging
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from django.http import HttpRequest

_subject: ContextVar[dict[str, Any]] = ContextVar("subject")
_SECRETS = re.compile(
    r"""
      (?:(?<=/sign-in/)|(?<=/join/)|(?<=/welcome/))[\w-]+  # Links that let someone in.
    | [0-9a-f]{48,}  # Their secrets, and API tokens.
    | (?<=Bearer\ )\S+ | whsec_[\w+/=]+
    | (?<=://)[^\s/@:]*:[^\s/]*(?=@)  # The password in a server's URL.
    """,
    re.VERBOSE,
)


@contextmanager
def about(**ids: Any) -> Iterator[None]:
    """Every line that this thread logs inside the block carries `ids`."""
    before = _subject.set(_subject.get({}) | ids)
    try:
        yield
    finally:
        _subject.reset(before)


class Lines(logging.Formatter):
    def __init__(self, form: str = "") -> None:
        super().__init__()
        self.as_text = form == "text" if form else bool(sys.stderr and sys.stderr.isatty())
        logging.captureWarnings(True)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = _hidden(record.getMessage().rstrip())
        trace = _hidden(self.formatException(record.exc_info)) if record.exc_info else ""
        ids = _subject.get({}) | _ids_in(getattr(record, "request", None))
        if self.as_text:
            named = "".join(f" {name}={value}" for name, value in ids.items())
            return f"{time} {record.levelname} {record.name}{named}: {message}\n{trace}".rstrip()
        line = {"time": time, "level": record.levelname, "logger": record.name, "message": message}
        extra = {"process": record.process} | ids | ({"exception": trace} if trace else {})
        return json.dumps(line | extra, default=str)


def _hidden(text: str) -> str:
    return _SECRETS.sub("[hidden]", text)


def _ids_in(request: object) -> dict[str, Any]:
    """Those in the address of a request that Django logs."""
    if not isinstance(request, HttpRequest) or request.resolver_match is None:
        return {}
    named = request.resolver_match.kwargs
    return {name.removesuffix("_id"): named[name] for name in named if name.endswith("_id")}
