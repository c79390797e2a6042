"""The embedded worker: processes of `fewlabel serve` that need no Redis.

One watches the job table and wakes the others, which serve a lane each. Those of the large and the
slow lane exist only while there is work for them, since they may hold gigabytes.
"""

import multiprocessing
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from django.db import connection

from labeling.models import Job
from labeling.services import jobs, workers
from workers import processes
from workers.scheduler import scheduler, surviving_errors

POLL_SECONDS = 0.05
IDLE_SECONDS = 15 * 60


@contextmanager
def embedded_worker() -> Iterator[None]:
    """Keep the worker alive for the duration."""
    stopping = threading.Event()
    keeper = threading.Thread(target=_keep_alive, args=[stopping])
    keeper.start()
    try:
        yield
    finally:
        stopping.set()
        keeper.join()


def _keep_alive(stopping: threading.Event) -> None:
    while not stopping.is_set():
        child = processes.start("workers.runner:dispatch")
        while child.is_alive() and not stopping.wait(0.2):
            pass
        if not stopping.is_set():
            processes.mourn(child)
        processes.stop([child], 3 * processes.GRACE_SECONDS)


class Lane:
    """A process that is told when its lane has work, and replies when it has none left."""

    def __init__(self, name: str, worker: str) -> None:
        self.name, self.worker = name, worker
        self.process: BaseProcess | None = None
        self.busy, self.idle_since = False, 0.0

    def wake(self) -> None:
        if self.process is None:
            self.pipe, theirs = multiprocessing.Pipe()
            with theirs:
                self.process = processes.start(
                    "workers.runner:serve", self.name, self.worker, theirs, one_of=len(Job.Lane)
                )
        self.busy = True
        with suppress(ConnectionError):  # `listen` finds that it has died.
            self.pipe.send(None)

    def listen(self) -> None:
        if self.process is None:
            return
        try:
            if self.pipe.poll():
                self.pipe.recv()
                self.busy, self.idle_since = False, time.monotonic()
        except (EOFError, ConnectionError):
            processes.mourn(self.process)
            self.process, self.busy = None, False
            jobs.sweep()
            return
        unused = not self.busy and time.monotonic() - self.idle_since > IDLE_SECONDS
        if unused and self.name != Job.Lane.QUICK:
            processes.stop([self.process])
            self.process = None


def dispatch() -> None:
    with scheduler(workers.CPU) as worker:
        lanes = {name: Lane(name, worker) for name in Job.Lane.values}
        try:
            lanes[Job.Lane.QUICK].wake()  # It loads its libraries before the first round is due.
            while True:
                with surviving_errors():
                    _wake_for_work(lanes)
                time.sleep(POLL_SECONDS)
        finally:
            processes.stop([lane.process for lane in lanes.values() if lane.process])


def serve(lane: str, worker: str, pipe: Connection) -> None:
    from workers.work import run_jobs  # Only these processes load the learning libraries.

    with suppress(EOFError, ConnectionError):
        while True:
            pipe.recv()
            run_jobs(lane, worker)
            pipe.send(None)


def _wake_for_work(lanes: dict[str, Lane]) -> None:
    for lane in lanes.values():
        lane.listen()
    # Plain SQL first, since the ORM would take twenty times as long at every idle turn.
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT DISTINCT lane FROM {Job._meta.db_table} WHERE state = 'queued'")
        queued = [lanes[name] for (name,) in cursor.fetchall()]
    for lane in queued:
        if not lane.busy:
            lane.wake()
