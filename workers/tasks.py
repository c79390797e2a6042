"""The Celery side: each task only carries a job's id."""

from contextlib import suppress

from django.db import close_old_connections
from filelock import FileLock, Timeout

from labeling.broker import RUN_JOB, SWEEP, app
from labeling.models import Job
from labeling.services import jobs
from workers import work

app.conf.beat_schedule = {
    "sweep": {
        "task": SWEEP,
        "schedule": jobs.SWEEP_SECONDS,
        "options": {"expires": jobs.SWEEP_SECONDS},
    }
}


@app.task(name=RUN_JOB)
def run_job(job_id: int) -> None:
    """A slow job needs one of the worker's `slow_slots`, which are lock files.

    Without one it stays queued, and is announced again.
    """
    close_old_connections()
    if not Job.objects.filter(pk=job_id, kind__in=Job.SLOW).exists():
        work.run_job(job_id)
        return
    for slot in app.conf.slow_slots:
        with suppress(Timeout):
            with FileLock(slot, blocking=False):
                ran = work.run_job(job_id)
            if ran:
                jobs.announce_slow()
            return


@app.task(name=SWEEP)
def sweep() -> None:
    close_old_connections()
    work.sweep()
