"""What each kind of job does. Celery and the embedded runner both come through here."""

import faulthandler
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import close_old_connections

from labeling.models import Job
from labeling.services import imports, jobs, recovery, webhooks, workers
from workers import browsing, challengers, doubts, predictions, sharing
from workers.embeddings import embed_some
from workers.rounds import advance
from workers.scheduler import SWEEP_SECONDS, surviving_errors

_WORK = {
    Job.Kind.IMPORT: imports.run_import,
    Job.Kind.EMBED: embed_some,
    Job.Kind.ROUND: advance,
    Job.Kind.ASSIST: sharing.assist,
    Job.Kind.CHALLENGE: challengers.take_turn,
    Job.Kind.DEEP: challengers.take_turn,
    Job.Kind.PREDICT: predictions.predict,
    Job.Kind.PREDICT_MANY: predictions.predict,
    Job.Kind.MAP: browsing.draw_map,
    Job.Kind.REVIEW: doubts.find_doubts,
    Job.Kind.DELIVER: webhooks.deliver,
}
# Every answer queues a round, and even one that finds nothing to do takes the data set's lock.
ROUNDS_APART_SECONDS = 0.2
STDERR = 2

_last_round: dict[int, float] = {}


def run_job(job_id: int, worker: str = "") -> bool:
    return jobs.run(job_id, lambda job: _WORK[Job.Kind(job.kind)](job), worker)


def run_jobs(queue: str, worker: str) -> None:
    """Until none is ready. For a process of its own, since a job that hangs ends it."""
    with surviving_errors():
        while job := _next(queue):
            with _deadline(recovery.time_limit(job).total_seconds()):
                run_job(job.pk, worker)


def _next(queue: str) -> Job | None:
    close_old_connections()
    job = workers.next_job(queue)
    if job and job.kind == Job.Kind.ROUND:
        last = _last_round.get(job.dataset_id, -float("inf"))
        time.sleep(max(last + ROUNDS_APART_SECONDS - time.monotonic(), 0))
        _last_round.clear()
        _last_round[job.dataset_id] = time.monotonic()
    return job


@contextmanager
def _deadline(seconds: float) -> Iterator[None]:
    """Log where the job hangs, and exit. A sweep has by then taken it away, with the reason.

    This timer needs no interpreter lock, so it also ends a loop inside a compiled library.
    """
    faulthandler.dump_traceback_later(seconds + 2 * SWEEP_SECONDS, exit=True, file=STDERR)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
