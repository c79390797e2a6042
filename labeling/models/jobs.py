from __future__ import annotations

from django.db import models

from labeling.models.datasets import Dataset
from labeling.models.items import Import


class JobQuerySet(models.QuerySet["Job"]):
    def unfinished(self) -> JobQuerySet:
        return self.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])

    def foreground(self) -> JobQuerySet:
        """Those that the next queries depend on."""
        return self.filter(kind__in=[Job.Kind.IMPORT, Job.Kind.EMBED, Job.Kind.ROUND])

    def ready(self) -> JobQuerySet:
        """Queued jobs, oldest first, whose data set is not running one of the same kind."""
        twin = Job.objects.filter(
            dataset=models.OuterRef("dataset"), kind=models.OuterRef("kind"), state="running"
        )
        free = models.Q(kind=Job.Kind.ASSIST) | ~models.Exists(twin)
        return self.filter(free, state=Job.State.QUEUED).order_by("id")


class Job(models.Model):
    """Background work. This row is the truth; Celery, where used, only carries its id."""

    class Kind(models.TextChoices):
        IMPORT = "import"
        EMBED = "embed"
        ROUND = "round"
        ASSIST = "assist"
        CHALLENGE = "challenge"
        DEEP = "deep"
        PREDICT = "predict"
        PREDICT_MANY = "predict_many"
        MAP = "map"
        REVIEW = "review"
        DELIVER = "deliver"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    FOR_GPU = (Kind.EMBED, Kind.DEEP, Kind.PREDICT_MANY)
    # These never take all of a worker's processes, so they hold up no round.
    SLOW = (*FOR_GPU, Kind.CHALLENGE, Kind.MAP, Kind.REVIEW, Kind.ASSIST)

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=16, choices=Kind)
    subject = models.OneToOneField(Import, models.CASCADE, null=True, related_name="job")
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    attempts = models.IntegerField(default=0)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    heartbeat = models.DateTimeField(auto_now_add=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "kind"],
                condition=models.Q(state="running") & ~models.Q(kind="assist"),
                name="one_running_job_a_kind",
            )
        ]
        indexes = [models.Index(fields=["state", "dataset", "kind"], name="job_queue")]

    def __str__(self) -> str:
        return f"{self.kind} job {self.pk}"


class Worker(models.Model):
    """A worker's last sign of life."""

    name = models.CharField(max_length=32, unique=True)
    queue = models.CharField(max_length=8)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.queue} worker {self.name}"
