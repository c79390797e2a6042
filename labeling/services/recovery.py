"""What becomes of a try that was cut short, by its process's death, a hang or a shutdown."""

import logging
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from labeling.models import Job
from labeling.services import holds, workers

MAX_ATTEMPTS = 3
# Far more than a healthy job takes. They are there to end a hang.
TIME_LIMITS: dict[str, timedelta] = {
    Job.Lane.QUICK: timedelta(minutes=30),
    Job.Lane.LARGE: timedelta(hours=6),
    Job.Lane.SLOW: timedelta(hours=2),
    Job.Kind.CHALLENGE: timedelta(minutes=15),
    Job.Kind.ASSIST: timedelta(minutes=15),
}
DIED = "The worker died on each of {tries} tries; it may have run out of memory."
HUNG = "It was stopped after {minutes:g} minutes, on the last of {tries} tries."

log = logging.getLogger(__name__)


def time_limit(job: Job) -> timedelta:
    return TIME_LIMITS.get(job.kind) or TIME_LIMITS[job.lane]


def this_try(job: Job) -> QuerySet[Job]:
    """The job's row, for as long as nobody has ended this try of it."""
    return Job.objects.running().filter(pk=job.pk, hold=job.hold)


def interrupted() -> dict[str, Any]:
    """The changes that queue a job again without counting the try against it."""
    return {
        "state": Job.State.QUEUED,
        "attempts": F("attempts") - 1,
        "interruptions": F("interruptions") + 1,
    }


def end_try(job: Job, changes: dict[str, Any]) -> bool:
    """Also sends the data set to the back of the lane, so that data sets take turns."""
    if job.kind == Job.Kind.ASSIST and changes["state"] == Job.State.QUEUED:
        changes = {"state": Job.State.FAILED, "error": "It was cut short; its round does the work."}
    behind = Job.objects.queued().filter(dataset=job.dataset_id, lane=job.lane)
    with transaction.atomic():
        ended = this_try(job).update(**changes, since=Now())
        Job.objects.filter(pk__in=behind.select_for_update(skip_locked=True)).update(since=Now())
    return bool(ended)


def hand_back(worker: str) -> None:
    """For a worker that is shutting down, once its processes are gone."""
    for job in Job.objects.running().filter(worker=worker):
        end_try(job, interrupted())


def recover(*, trust_silence: bool) -> None:
    """End the tries whose process is gone or overdue, and perhaps those of a silent worker."""
    running = list(Job.objects.running().annotate(now=Now()))
    if not running:
        return
    held = holds.held(job.hold for job in running)
    present = set(workers.alive().values_list("name", flat=True))
    for job in running:
        if job.now - job.since > time_limit(job):
            _take_away(job, _blamed(job, HUNG))
        elif job.hold not in held:
            innocent = holds.all_dropped_since(job.since)
            _take_away(job, interrupted() if innocent else _blamed(job, DIED))
        elif trust_silence and job.worker and job.worker not in present:
            _take_away(job, _blamed(job, DIED))


def _blamed(job: Job, reason: str) -> dict[str, Any]:
    if job.attempts < MAX_ATTEMPTS:
        return {"state": Job.State.QUEUED}
    minutes = time_limit(job) / timedelta(minutes=1)
    return {"state": Job.State.FAILED, "error": reason.format(tries=MAX_ATTEMPTS, minutes=minutes)}


def _take_away(job: Job, changes: dict[str, Any]) -> None:
    with transaction.atomic():
        # A halted process may have the row locked, and other jobs must not wait for that.
        if this_try(job).select_for_update(skip_locked=True) and end_try(job, changes):
            log.warning("%s was cut short, and is %s.", job, changes["state"])
