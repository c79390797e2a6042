"""The embedded worker: child processes of `fewlabel serve` that claim job rows themselves.

One runs the quick jobs. The other runs the slow ones.
"""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

import django

from workers.threads import share_cores

POLL_SECONDS = 0.05
SLOW_POLL_SECONDS = 0.25

log = logging.getLogger(__name__)


@contextmanager
def embedded_worker() -> Iterator[None]:
    """Keep the worker processes alive for the duration."""
    stopping = threading.Event()
    keepers = [
        threading.Thread(target=_keep_alive, args=[stopping, slow]) for slow in (False, True)
    ]
    for keeper in keepers:
        keeper.start()
    try:
        yield
    finally:
        stopping.set()
        for keeper in keepers:
            keeper.join()


def _keep_alive(stopping: threading.Event, slow: bool) -> None:
    while not stopping.is_set():
        # Not forked: the parent has threads and open database connections.
        child = multiprocessing.get_context("spawn").Process(target=_work, args=[slow])
        child.start()
        while child.is_alive() and not stopping.wait(0.2):
            pass
        if not stopping.is_set():
            log.error("A worker exited with code %s and is started again.", child.exitcode)
            stopping.wait(1)
        _stop(child)


def _stop(child: BaseProcess) -> None:
    child.terminate()
    child.join(5)
    child.kill()
    child.join()


def _work(slow: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_follow_parent, daemon=True).start()
    share_cores(2)
    django.setup()
    if slow:
        _run_slow_jobs()
    else:
        _run_quick_jobs()


def _run_quick_jobs() -> None:
    from labeling.models import Job  # The models exist only now.
    from labeling.services.jobs import SWEEP_SECONDS
    from labeling.services.workers import CPU
    from workers.presence import Presence

    presence = Presence(CPU)
    threading.Thread(target=_beat, args=[presence.beat], daemon=True).start()
    from workers import work

    swept = -float("inf")
    try:
        while True:
            if time.monotonic() - swept > SWEEP_SECONDS:
                work.sweep()
                swept = time.monotonic()
            ready = Job.objects.ready().exclude(kind__in=Job.SLOW)
            if not any(map(work.run_job, ready.values_list("id", flat=True)[:10])):
                time.sleep(POLL_SECONDS)
    finally:
        presence.leave()


def _run_slow_jobs() -> None:
    from labeling.models import Job

    while True:
        slow = Job.objects.ready().filter(kind__in=Job.SLOW)
        if job := slow.filter(kind=Job.Kind.ASSIST).first() or slow.first():
            from workers import work  # Loads the learning libraries only once they are needed.

            work.run_job(job.pk)
        else:
            time.sleep(SLOW_POLL_SECONDS)


def _beat(beat: Callable[[], None]) -> None:
    while True:
        beat()
        time.sleep(1)


def _follow_parent() -> None:
    """Exit when the parent is gone, even if it was killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
