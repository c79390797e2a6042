"""Child processes that are started again when they die, and never outlive their parent."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Sequence
from multiprocessing.process import BaseProcess
from pkgutil import resolve_name

import django

from workers.threads import share_cores

# To hand back a job. A process that is deep in a library's code is killed after that.
GRACE_SECONDS = 2.0
PAUSE_SECONDS = 0.5
# Requests win the cores. At 5, three busy lanes halve the answers a second; at the lowest priority,
# other programs could all but stop a job that holds a data set's lock.
NICENESS = 15

log = logging.getLogger(__name__)


def start(function: str, *args: object, one_of: int | None = None) -> BaseProcess:
    """Call a function, given as `module:name`, in a process that shares the cores as `one_of` many.

    It is not forked, which threads, database connections, OpenMP and CUDA do not survive.
    """
    context = multiprocessing.get_context("spawn")
    process = context.Process(target=_main, args=[function, args, one_of], name=function)
    process.start()
    return process


def stop(processes: Sequence[BaseProcess], grace: float = GRACE_SECONDS) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + grace
    for process in processes:
        process.join(max(deadline - time.monotonic(), 0))
        process.kill()
        process.join()


def mourn(process: BaseProcess) -> None:
    """Note a death. The pause keeps one that dies at once from using up a core."""
    stop([process])
    log.error("Process %s exited with code %s, and is replaced.", process.pid, process.exitcode)
    time.sleep(PAUSE_SECONDS)


def exit_on_sigterm(how: type[SystemExit] = SystemExit) -> None:
    """Once only, so that a second signal cannot cut the clearing up short."""

    def leave(*_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        raise how(0)

    signal.signal(signal.SIGTERM, leave)


def obey_parent(how: type[SystemExit] = SystemExit) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    exit_on_sigterm(how)


def _main(function: str, args: Sequence[object], one_of: int | None) -> None:
    obey_parent()
    threading.Thread(target=_follow_parent, daemon=True).start()
    if one_of:
        share_cores(one_of)
        if hasattr(os, "nice"):
            os.nice(NICENESS)
    django.setup()
    resolve_name(function)(*args)


def _follow_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(2 * GRACE_SECONDS)
    sys.stderr.flush()
    os._exit(1)
