"""Which workers are alive, and so which queue a job goes to."""

from datetime import timedelta

from django.utils import timezone

from labeling.models import Job, Worker

CPU, GPU = "cpu", "gpu"
REPORT_EVERY = timedelta(seconds=5)
SILENCE = timedelta(seconds=30)
# A job that the GPU workers have not started by then goes to a CPU worker.
GPU_PATIENCE = timedelta(minutes=5)


def report_alive(name: str, queue: str) -> None:
    now = timezone.now()
    if not Worker.objects.filter(name=name).update(seen_at=now):
        Worker.objects.filter(seen_at__lt=now - SILENCE).delete()
        Worker.objects.create(name=name, queue=queue, seen_at=now)


def report_gone(name: str) -> None:
    Worker.objects.filter(name=name).delete()


def workers_alive() -> set[str]:
    """The queues that somebody serves."""
    alive = Worker.objects.filter(seen_at__gte=timezone.now() - SILENCE)
    return set(alive.values_list("queue", flat=True))


def queue_for(job: Job) -> str:
    """A job that was cut short once is tried on a CPU, in case the GPU was the cause."""
    patient = not job.attempts and timezone.now() - job.created_at < GPU_PATIENCE
    return GPU if job.kind in Job.FOR_GPU and patient and GPU in workers_alive() else CPU
