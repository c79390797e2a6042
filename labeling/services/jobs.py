"""The life of a job: queued in a lane, claimed, and then done, postponed or failed."""

import logging
import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import Error, connection
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from labeling import logs, storage
from labeling.errors import NotFound, Refusal
from labeling.models import Dataset, Import, Job, User
from labeling.outages import is_outage
from labeling.prepared import prepared
from labeling.services import holds, recovery, workers
from labeling.services.access import locked
from labeling.services.recovery import MAX_ATTEMPTS as MAX_ATTEMPTS
from labeling.services.recovery import this_try

# Up to here, a round or an import takes a few seconds and little memory.
SMALL_ITEMS = {"text": 20_000, "table": 20_000, "image": 2_000}
SMALL_FILE_BYTES = 4 * 1024**2
# In an outage a job pauses for 1, 2, 4... seconds. An import may itself be what fills the disk, so
# jobs give up in the end, after about ten minutes. Only those that the loop needs never do.
LONGEST_PAUSE = timedelta(seconds=30)
MAX_INTERRUPTIONS = 24
NEVER_GIVE_UP = (Job.Kind.ROUND, Job.Kind.EMBED)

log = logging.getLogger(__name__)


class Superseded(Exception):
    """The job was handed to another worker, or deleted; this one must stop writing."""


def get_job(*, user: User, job_id: int) -> Job:
    job = Job.objects.filter(pk=job_id, dataset__in=Dataset.objects.open_to(user)).first()
    if job is None:
        raise NotFound("There is no such job.")
    return job


def enqueue(dataset: Dataset, kind: Job.Kind, subject: Import | None = None) -> Job:
    """Call with the data set locked. A like job that has not started yet serves for both."""
    lane = _lane(dataset, kind, subject)
    job = None if subject else next(iter(_queued(dataset.pk, str(kind))), None)
    if job is None:
        job = dataset.jobs.create(kind=kind, subject=subject, lane=lane)
        workers.announce(job)
    elif job.lane != lane:
        job.lane = lane
        dataset.jobs.filter(pk=job.pk).update(lane=lane)
        workers.announce(job)
    return job


@contextmanager
def assistants(dataset: Dataset, count: int) -> Iterator[None]:
    """Invite idle processes to help with a round. None may come, and none is tried twice."""
    with locked(Dataset(pk=dataset.pk)):  # No worker could claim those of a deleted data set.
        invitation = {"kind": Job.Kind.ASSIST, "lane": Job.Lane.SLOW}
        invited = [dataset.jobs.create(**invitation) for _ in range(count)]
    for job in invited:
        workers.announce(job)
    try:
        yield
    finally:
        dataset.jobs.filter(pk__in=[job.pk for job in invited]).delete()


def should_make_way(job: Job) -> bool:
    """For an assistant, between two pieces of work: its round is over, or a small one waits.

    A waiting round of a large data set is best served by finishing the one ahead of it.
    """
    rounds = Job.objects.ready().filter(kind=Job.Kind.ROUND, lane=Job.Lane.QUICK)
    return rounds.exclude(dataset=job.dataset_id).exists() or not this_try(job).exists()


def setup_changed(dataset: Dataset) -> Job:
    """Save a locked data set whose items, classes or settings changed, and have it retrained."""
    dataset.setup_version += 1
    dataset.save()
    return enqueue(dataset, Job.Kind.ROUND)


def retry_encoders() -> None:
    """For a worker that starts: the network or the setting may have been put right meanwhile."""
    for dataset in Dataset.objects.exclude(encoder_error=""):
        with locked(dataset):
            dataset.encoder = dataset.encoder_error = ""
            dataset.jobs.filter(kind=Job.Kind.EMBED, state=Job.State.FAILED).delete()
            setup_changed(dataset)


def run(job_id: int, work: Callable[[Job], None], worker: str = "") -> bool:
    """Do a job unless it is taken, done, or must wait. Tell whether it ran."""
    with holds.holding() as hold:
        job = _claim(job_id, hold, worker)
        if job is None:
            return False
        with logs.about(job=job.pk, dataset=job.dataset_id, kind=job.kind):
            ended = _end(job, _try(job, work))
    # The data set may have been deleted while the job was still writing its files.
    if not ended and not Dataset.objects.filter(pk=job.dataset_id).exists():
        storage.remove_all(storage.folder_of(job.dataset))
    return True


def explain(error: Exception) -> str:
    return str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"


def raise_unless_own_fault(error: Exception) -> None:
    """Call before blaming a method or an encoder for an error."""
    if isinstance(error, Superseded) or is_outage(error):
        raise error


def report_progress(job: Job, share: float) -> None:
    if not this_try(job).update(progress=share):
        raise Superseded


@contextmanager
def writing(job: Job, progress: float | None = None) -> Iterator[None]:
    """The data set's lock, for a try that is still the job's own and stays so to the end."""
    with locked(job.dataset):
        if not this_try(job).update(progress=F("progress") if progress is None else progress):
            raise Superseded
        yield


def sweep(*, trust_silence: bool = False) -> None:
    """Queue lost jobs again, and wake the workers in case a message was lost."""
    recovery.recover(trust_silence=trust_silence)
    if settings.REDIS_URL and Job.objects.queued().exists():
        for queue in workers.queues_with_work():
            workers.wake(queue)


@prepared
def _queued(dataset_id: int, kind: str) -> QuerySet[Job]:
    return Job.objects.queued().filter(dataset=dataset_id, kind=kind)[:1]


def _lane(dataset: Dataset, kind: Job.Kind, subject: Import | None) -> Job.Lane:
    if kind in Job.SLOW:
        return Job.Lane.SLOW
    large_file = subject and subject.file and subject.file.size > SMALL_FILE_BYTES
    large = large_file or dataset.item_count > SMALL_ITEMS[dataset.kind]
    return Job.Lane.LARGE if large else Job.Lane.QUICK


def _claim(job_id: int, hold: int, worker: str) -> Job | None:
    dataset = Dataset.objects.filter(jobs=job_id).first()
    if dataset is None:
        return None
    # With the lock, whoever relied on this job being queued has committed before it starts.
    with suppress(NotFound), locked(dataset):
        ready = Job.objects.ready().filter(pk=job_id)
        mine = {"hold": hold, "worker": worker, "pid": os.getpid(), "since": Now(), "error": ""}
        if ready.update(state=Job.State.RUNNING, attempts=F("attempts") + 1, **mine):
            return dataset.jobs.get(pk=job_id)
    return None


def _try(job: Job, work: Callable[[Job], None]) -> dict[str, Any]:
    """Do the work, and tell what the job's row becomes."""
    try:
        work(job)
    except Exception as error:
        if is_outage(error):
            return _postponed(job, explain(error))
        if not isinstance(error, Refusal | Superseded):
            log.exception("%s failed", job)
        return {"state": Job.State.FAILED, "error": explain(error)}
    except BaseException:  # Shut down on purpose.
        with suppress(Error):
            recovery.end_try(job, recovery.interrupted())
        raise
    return {"state": Job.State.DONE, "progress": 1}


def _postponed(job: Job, reason: str) -> dict[str, Any]:
    if job.interruptions >= MAX_INTERRUPTIONS and job.kind not in NEVER_GIVE_UP:
        log.error("%s is given up. %s", job, reason)
        return {"state": Job.State.FAILED, "error": reason}
    log.warning("%s will be tried again. %s", job, reason)
    pause = min(timedelta(seconds=2 ** min(job.interruptions, 10)), LONGEST_PAUSE)
    return recovery.interrupted() | {"error": reason, "not_before": Now() + pause}


def _end(job: Job, changes: dict[str, Any]) -> bool:
    """Waits for the database, without which this process could do nothing else either."""
    while True:
        try:
            return recovery.end_try(job, changes)
        except Error as error:
            if not is_outage(error):
                raise
            connection.close()
            time.sleep(1)
