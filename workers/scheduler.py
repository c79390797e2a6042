"""What has to happen by the clock. Every worker does it too, in a process that runs no job."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from time import time as wall_clock
from uuid import uuid4

from django.db import Error, close_old_connections, connection
from django.db.models.functions import Now

from labeling.models import Job
from labeling.outages import is_outage
from labeling.services import deletion, imports, jobs, recovery, webhooks, workers

SWEEP_SECONDS = 2
CHORES_SECONDS = 10
KEEP_FINISHED = timedelta(hours=1)

log = logging.getLogger(__name__)


class Presence:
    """Telling the others, through the database, that this worker is alive."""

    def __init__(self, queue: str, alive_file: Path | None) -> None:
        self.name, self.queue, self.alive_file = uuid4().hex, queue, alive_file
        self._reported = self._steady_since = -float("inf")

    def report(self) -> None:
        workers.report_alive(self.name, self.queue)
        if not self._recent():
            self._steady_since = wall_clock()
        self._reported = wall_clock()
        if self.alive_file:
            self.alive_file.touch()

    @property
    def steady(self) -> bool:
        """Whether the others have had their chance to report too. In an outage, nobody has."""
        long_enough = wall_clock() - self._steady_since > workers.SILENCE.total_seconds()
        return self._recent() and long_enough

    def _recent(self) -> bool:
        """Unlike the monotonic clock, this one goes on while the machine sleeps."""
        return wall_clock() - self._reported < 3 * workers.REPORT_EVERY.total_seconds()


@contextmanager
def scheduler(queue: str, alive_file: Path | None = None) -> Iterator[str]:
    """Keep the schedule for the duration, and give the name that this worker's jobs carry."""
    presence, stopping = Presence(queue, alive_file), threading.Event()
    # A thread each, since clearing up after a large import takes minutes.
    for seconds, step in (
        (workers.REPORT_EVERY.total_seconds(), presence.report),
        (SWEEP_SECONDS, lambda: jobs.sweep(trust_silence=presence.steady)),
        (CHORES_SECONDS, webhooks.sweep),
        (CHORES_SECONDS, clear_up),
        (CHORES_SECONDS, deletion.sweep),
    ):
        threading.Thread(target=_repeat, args=[step, seconds, stopping], daemon=True).start()
    try:
        yield presence.name
    finally:
        stopping.set()
        with suppress(Error):  # The other workers will find out.
            close_old_connections()
            recovery.hand_back(presence.name)
            workers.report_gone(presence.name)


def clear_up() -> None:
    imports.sweep_imports()
    over = Job.objects.filter(state__in=[Job.State.DONE, Job.State.FAILED], subject=None)
    old = over.filter(since__lt=Now() - KEEP_FINISHED)
    if old.exists():
        old.delete()


@contextmanager
def surviving_errors() -> Iterator[None]:
    """For one turn of a loop that must go on. The next gets a new connection."""
    try:
        yield
    except Exception as error:
        log.log(
            logging.WARNING if is_outage(error) else logging.ERROR,
            "Background work is held up. %s",
            jobs.explain(error),
            exc_info=not is_outage(error),
        )
        connection.close()
        time.sleep(1)


def _repeat(step: Callable[[], None], seconds: float, stopping: threading.Event) -> None:
    while not stopping.is_set():
        with surviving_errors():
            step()
            stopping.wait(seconds)
