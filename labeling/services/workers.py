"""Which workers are alive, which queue a job is in, and waking the workers of a queue."""

from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Case, Exists, F, Q, QuerySet, Value, When
from django.db.models.functions import Now

from labeling.models import Job, Worker

CPU, GPU, SCHEDULER = "cpu", "gpu", "scheduler"
REPORT_EVERY = timedelta(seconds=5)
SILENCE = timedelta(seconds=30)
# A job that the GPU workers have not started by then goes to a CPU worker.
GPU_PATIENCE = timedelta(minutes=5)


def report_alive(name: str, queue: str) -> None:
    if not Worker.objects.filter(name=name).update(seen_at=Now()):
        Worker.objects.exclude(pk__in=alive()).delete()
        Worker.objects.create(name=name, queue=queue, seen_at=Now())


def report_gone(name: str) -> None:
    Worker.objects.filter(name=name).delete()


def alive() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gte=Now() - SILENCE)


def workers_alive() -> set[str]:
    """Which of `CPU`, `GPU` and `SCHEDULER` there are."""
    return set(alive().values_list("queue", flat=True))


def next_job(queue: str) -> Job | None:
    """Assistants go first, since their round is running now. Challengers go last, since nobody
    waits for them, as one does for a pinned method."""
    optional = Q(kind__in=[Job.Kind.CHALLENGE, Job.Kind.DEEP], dataset__method="auto")
    later = Case(When(kind=Job.Kind.ASSIST, then=0), When(optional, then=2), default=1)
    job: Job | None = _routed().filter(queue=queue).order_by(later, "since", "id").first()
    return job


def queues_with_work() -> set[str]:
    return set(_routed().values_list("queue", flat=True))


def announce(job: Job) -> None:
    if settings.REDIS_URL:
        wake(job.lane)
        if job.kind in Job.FOR_GPU and GPU in workers_alive():
            wake(GPU)


def wake(queue: str) -> None:
    from labeling import broker  # Celery is slow to import, and most installs never need it.

    transaction.on_commit(partial(broker.wake, queue))


def _routed() -> Any:
    """The ready jobs, each with its `queue`: its lane, or `GPU`.

    One that killed its process is tried on a CPU, in case the GPU was the cause.
    """
    suits = Q(kind__in=Job.FOR_GPU, attempts=0, created_at__gt=Now() - GPU_PATIENCE)
    for_gpu = When(suits & Exists(alive().filter(queue=GPU)), then=Value(GPU))
    return Job.objects.ready().annotate(queue=Case(for_gpu, default=F("lane")))
