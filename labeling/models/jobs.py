from __future__ import annotations

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Now

from labeling.models.datasets import Dataset
from labeling.models.items import Import


class JobQuerySet(models.QuerySet["Job"]):
    def queued(self) -> JobQuerySet:
        return self.filter(state=Job.State.QUEUED)

    def running(self) -> JobQuerySet:
        return self.filter(state=Job.State.RUNNING)

    def unfinished(self) -> JobQuerySet:
        return self.filter(state__in=[Job.State.QUEUED, Job.State.RUNNING])

    def foreground(self) -> JobQuerySet:
        """Those that the next queries depend on."""
        return self.filter(kind__in=[Job.Kind.IMPORT, Job.Kind.EMBED, Job.Kind.ROUND])

    def ready(self) -> JobQuerySet:
        """Queued jobs that may start, longest waiting first.

        A data set's jobs of one kind run one at a time and in order, except for assistants.
        """
        twins = Job.objects.unfinished().filter(dataset=OuterRef("dataset"), kind=OuterRef("kind"))
        ahead = twins.filter(Q(state=Job.State.RUNNING) | Q(pk__lt=OuterRef("pk")))
        free = Q(kind=Job.Kind.ASSIST) | ~Exists(ahead)
        due = Q(not_before=None) | Q(not_before__lte=Now())
        return self.queued().filter(free, due).order_by("since", "id")


class Job(models.Model):
    """Background work. This row is the truth; Celery, where used, only wakes the workers.

    Its times are the database's, so the clocks of the machines need not agree.
    """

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

    class Lane(models.TextChoices):
        """Each has a process of its own, so that no job waits for a far longer one."""

        QUICK = "quick", "Rounds and imports of small data sets"
        LARGE = "large", "Rounds and imports of large ones"
        SLOW = "slow", "What no round waits for"

    FOR_GPU = (Kind.EMBED, Kind.DEEP, Kind.PREDICT_MANY)
    SLOW = (*FOR_GPU, Kind.CHALLENGE, Kind.MAP, Kind.REVIEW, Kind.ASSIST)

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=16, choices=Kind)
    lane = models.CharField(max_length=8, choices=Lane, default=Lane.QUICK)
    subject = models.OneToOneField(Import, models.CASCADE, null=True, related_name="job")
    state = models.CharField(max_length=16, choices=State, default=State.QUEUED)
    progress = models.FloatField(default=0)
    attempts = models.IntegerField(default=0, help_text="Tries, less those that were interrupted.")
    interruptions = models.IntegerField(default=0, help_text="By an outage or a shutdown.")
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(db_default=Now())
    since = models.DateTimeField(db_default=Now(), help_text="It has waited, run or been over.")
    not_before = models.DateTimeField(null=True)
    # Of its latest try.
    hold = models.BigIntegerField(default=0, help_text="The key of the lock that its process has.")
    worker = models.CharField(max_length=32, blank=True)
    pid = models.IntegerField(default=0)

    objects = JobQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "kind"],
                condition=Q(state="running") & ~Q(kind="assist"),
                name="one_running_job_a_kind",
            )
        ]
        indexes = [models.Index(fields=["state", "dataset", "kind"], name="job_queue")]

    def __str__(self) -> str:
        return f"{self.kind} job {self.pk}"

    @property
    def repeated(self) -> bool:
        """Whether an earlier try may have done a part of the work."""
        return self.attempts + self.interruptions > 1


class Worker(models.Model):
    """A worker's last sign of life."""

    name = models.CharField(max_length=32, unique=True)
    queue = models.CharField(max_length=16)
    seen_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"{self.queue} worker {self.name}"
