"""Whether this server can take requests, and whether the whole install can do its work."""

import logging
import time
from collections.abc import Callable
from threading import Lock, Thread

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.views.decorators.cache import never_cache

from labeling import storage
from labeling.models import Dataset
from labeling.services.workers import CPU, workers_alive

PATIENCE_SECONDS = 2


def _database() -> bool:
    Dataset.objects.exists()
    return True


def _broker() -> bool:
    from redis import Redis  # Slow to import, and most installs never need it.

    with Redis.from_url(settings.REDIS_URL, socket_timeout=PATIENCE_SECONDS) as client:
        return bool(client.ping())


def _files() -> bool:
    storage.probe()
    return True


def _workers() -> bool:
    return CPU in workers_alive()


class _Probe(Thread):
    """On a thread of its own, since a server that hangs must not hang the reply."""

    def __init__(self, check: Callable[[], bool]) -> None:
        super().__init__(daemon=True)
        self.check, self.passed = check, False

    def run(self) -> None:
        try:
            self.passed = self.check()
        except Exception as error:  # Anyone may ask, so the reason goes to the log alone.
            logging.getLogger(__name__).warning("Not ready: %s", error)
        finally:
            connection.close()


_probes: dict[str, _Probe] = {}
_starting = Lock()


def _report(**checks: Callable[[], bool]) -> dict[str, str]:
    """Requests share a probe that is still under way, so that stuck ones cannot pile up."""
    with _starting:
        for name, check in checks.items():
            if name not in _probes or not _probes[name].is_alive():
                _probes[name] = _Probe(check)
                _probes[name].start()
        probes = {name: _probes[name] for name in checks}
    deadline = time.monotonic() + PATIENCE_SECONDS
    for probe in probes.values():
        probe.join(max(deadline - time.monotonic(), 0))
    return {name: "ok" if probe.passed else "down" for name, probe in probes.items()}


def _reply(report: dict[str, str], *, in_detail: bool) -> JsonResponse:
    fine = "down" not in report.values()
    body = {"status": "ok" if fine else "down"} | (report if in_detail else {})
    return JsonResponse(body, status=200 if fine else 503)


@never_cache
def health(request: HttpRequest) -> JsonResponse:
    return _reply(_report(database=_database), in_detail=False)


@never_cache
def readiness(request: HttpRequest) -> JsonResponse:
    broker = {"broker": _broker} if settings.REDIS_URL else {}
    report = _report(database=_database, **broker, workers=_workers, files=_files)
    return _reply(report, in_detail=True)
