"""The embedded worker: the child process of `fewlabel serve` that claims job rows itself."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.process import BaseProcess

import django

POLL_SECONDS = 0.05
SWEEP_SECONDS = 10

log = logging.getLogger(__name__)


@contextmanager
def embedded_worker() -> Iterator[None]:
    """Keep one worker process alive for the duration."""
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
        # Not forked: the parent has threads and open database connections.
        child = multiprocessing.get_context("spawn").Process(target=_work)
        child.start()
        while child.is_alive() and not stopping.wait(0.2):
            pass
        if not stopping.is_set():
            log.error("The worker exited with code %s and is started again.", child.exitcode)
            stopping.wait(1)
        _stop(child)


def _stop(child: BaseProcess) -> None:
    child.terminate()
    child.join(5)
    child.kill()
    child.join()


def _work() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=_follow_parent, daemon=True).start()
    django.setup()
    from workers import work  # Needs the models, which exist only now.

    swept = -float("inf")
    while True:
        if time.monotonic() - swept > SWEEP_SECONDS:
            work.sweep()
            swept = time.monotonic()
        if not work.run_next():
            time.sleep(POLL_SECONDS)


def _follow_parent() -> None:
    """Exit when the parent is gone, even if it was killed."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
