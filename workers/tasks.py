"""The Celery side: each task only carries a job's id."""

from django.db import close_old_connections

from labeling.broker import RUN_JOB, SWEEP, app
from workers import work

SWEEP_SECONDS = 10

app.conf.beat_schedule = {
    "sweep": {"task": SWEEP, "schedule": SWEEP_SECONDS, "options": {"expires": SWEEP_SECONDS}}
}


@app.task(name=RUN_JOB)
def run_job(job_id: int) -> None:
    close_old_connections()
    work.run_job(job_id)


@app.task(name=SWEEP)
def sweep() -> None:
    close_old_connections()
    work.sweep()
