"""The life of a job: queued, claimed, kept alive, finished, or swept up after its worker died."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from labeling.errors import NotFound, Refusal
from labeling.models import Dataset, Import, Job, User
from labeling.services.access import locked
from labeling.services.workers import queue_for

HEARTBEAT = timedelta(seconds=5)
SILENCE = timedelta(seconds=60)
SWEEP_SECONDS = 10
KEEP_FINISHED = timedelta(hours=1)
MAX_ATTEMPTS = 3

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
    job = dataset.jobs.filter(kind=kind, subject=subject, state=Job.State.QUEUED).first()
    if job is None:
        job = dataset.jobs.create(kind=kind, subject=subject)
        _announce(job)
    return job


@contextmanager
def assistants(dataset: Dataset, count: int) -> Iterator[None]:
    """Invite idle processes to help with a round. None may come, and none is tried twice."""
    invited = [dataset.jobs.create(kind=Job.Kind.ASSIST) for _ in range(count)]
    for job in invited:
        _announce(job)
    try:
        yield
    finally:
        dataset.jobs.filter(pk__in=[job.pk for job in invited]).delete()


def should_make_way(job: Job) -> bool:
    """For an assistant, between two pieces of work: its round is over, or another one waits."""
    waiting = Job.objects.ready().filter(kind=Job.Kind.ROUND).exclude(dataset=job.dataset_id)
    return waiting.exists() or not _mine(job).exists()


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


def run(job_id: int, work: Callable[[Job], None]) -> bool:
    """Do a job unless it is taken, done, or must wait for its twin. Tell whether it ran."""
    job = _claim(job_id)
    if job is None:
        return False
    stop = threading.Event()
    threading.Thread(target=_beat, args=(job, stop), daemon=True).start()
    try:
        work(job)
    except Superseded:
        pass
    except Exception as error:
        if not isinstance(error, Refusal):
            log.exception("%s failed", job)
        _mine(job).update(state=Job.State.FAILED, error=explain(error))
    except BaseException:  # Shut down on purpose, which is not the job's fault.
        _mine(job).update(state=Job.State.QUEUED, attempts=F("attempts") - 1)
        raise
    else:
        _mine(job).update(state=Job.State.DONE, progress=1)
    finally:
        stop.set()
    for waiting in Job.objects.ready().filter(dataset=job.dataset_id, kind=job.kind)[:1]:
        _announce(waiting)
    return True


def announce_slow() -> None:
    """After a slow job, call up those that found no room while it ran."""
    for waiting in Job.objects.ready().filter(kind__in=Job.SLOW)[:2]:
        _announce(waiting)


def explain(error: Exception) -> str:
    return str(error) if isinstance(error, Refusal) else f"{type(error).__name__}: {error}"


def report_progress(job: Job, share: float) -> None:
    if not _mine(job).update(progress=share, heartbeat=timezone.now()):
        raise Superseded


def sweep() -> None:
    """Requeue jobs whose worker died, repeat lost announcements, and forget old jobs."""
    now = timezone.now()
    silent = Job.objects.filter(heartbeat__lt=now - SILENCE)
    dead = silent.filter(state=Job.State.RUNNING)
    dead.filter(kind=Job.Kind.ASSIST).delete()
    dead.filter(attempts__gte=MAX_ATTEMPTS).update(
        state=Job.State.FAILED,
        error=f"The worker died on each of {MAX_ATTEMPTS} tries; it may have run out of memory.",
    )
    dead.update(state=Job.State.QUEUED)
    for job in Job.objects.ready().filter(heartbeat__lt=now - HEARTBEAT):
        _announce(job)
    finished = [Job.State.DONE, Job.State.FAILED]
    Job.objects.filter(state__in=finished, subject=None, heartbeat__lt=now - KEEP_FINISHED).delete()


def _claim(job_id: int) -> Job | None:
    job = Job.objects.select_related("dataset").filter(pk=job_id).first()
    if job is None:
        return None
    # With the lock, whoever relied on this job being queued has committed before it starts.
    with locked(job.dataset):
        ready = Job.objects.ready().filter(pk=job_id, attempts=job.attempts)
        job.attempts += 1
        taken = ready.update(
            state=Job.State.RUNNING, attempts=job.attempts, heartbeat=timezone.now()
        )
    return job if taken else None


def _mine(job: Job) -> QuerySet[Job]:
    return Job.objects.filter(pk=job.pk, state=Job.State.RUNNING, attempts=job.attempts)


def _beat(job: Job, stop: threading.Event) -> None:
    while not stop.wait(HEARTBEAT.total_seconds()):
        try:
            _mine(job).update(heartbeat=timezone.now())
        except DatabaseError as error:
            log.warning("%s missed a heartbeat: %s", job, error)
        finally:
            connection.close()


def _announce(job: Job) -> None:
    if settings.REDIS_URL:
        from labeling import broker  # Celery is slow to import, and most installs never need it.

        queue = queue_for(job)
        transaction.on_commit(lambda: broker.announce(job.pk, queue))
