"""The Celery worker: a supervisor, and processes that each run one job at a time.

Celery's own pool would hand any job to any process, until each held a copy of the largest data set.
So every process is a Celery worker of its own, on the queues of its lanes.
"""

import os
from collections.abc import Sequence
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from celery import signals
from celery.exceptions import WorkerTerminate

from labeling.broker import RUN_JOBS, app
from labeling.models import Job
from workers import processes


@app.task(name=RUN_JOBS)
def run_jobs(queue: str) -> None:
    from workers import work  # A process whose lane stays empty loads no learning library.

    work.run_jobs(queue, app.conf.fewlabel_worker)


def cpu_queues(concurrency: int) -> list[list[str]]:
    """For each process: one for each lane, and any further ones for all lanes."""
    lanes = Job.Lane.values
    return [[lane] for lane in lanes] + [lanes] * (concurrency - len(lanes))


def supervise(queues: Sequence[Sequence[str]], worker: str) -> None:
    """Keep one process running for each entry of `queues`."""

    def start(own: Sequence[str]) -> BaseProcess:
        return processes.start("workers.tasks:consume", own, worker, one_of=len(queues))

    children: list[BaseProcess] = []
    try:
        children += map(start, queues)
        while True:
            wait([child.sentinel for child in children])
            for at, child in enumerate(children):
                if not child.is_alive():
                    processes.mourn(child)
                    children[at] = start(queues[at])
    finally:
        processes.stop(children)


def consume(queues: Sequence[str], worker: str) -> None:
    app.conf.fewlabel_worker = worker
    if Job.Lane.QUICK in queues:
        import workers.work  # noqa: F401  # Before the first round is due.
    # Celery would finish the running job first, which may take longer than anybody waits.
    signals.worker_ready.connect(lambda **_: processes.obey_parent(WorkerTerminate), weak=False)
    alone = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    own = [f"--queues={','.join(queues)}", f"--hostname={worker[:8]}-{os.getpid()}@%h"]
    app.worker_main(["--quiet", "worker", "--pool=solo", "--concurrency=1", *own, *alone])
