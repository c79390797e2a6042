from __future__ import annotations

from django.db import models

from labeling.models.datasets import Dataset


class RoundQuerySet(models.QuerySet["Round"]):
    def succeeded(self) -> RoundQuerySet:
        return self.filter(error="")


class Round(models.Model):
    """One background retraining, stored once it has ended."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="rounds")
    finished_at = models.DateTimeField(auto_now_add=True)
    seconds = models.FloatField()
    error = models.TextField(blank=True)
    # The data set's versions and count that it started from.
    classes_version = models.IntegerField()
    setup_version = models.IntegerField()
    answers_version = models.IntegerField()
    answer_count = models.IntegerField()
    features = models.CharField(max_length=16, blank=True)
    report = models.JSONField(default=dict)

    objects = RoundQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"round {self.pk}"


class Candidate(models.Model):
    """A method that a running round has yet to fit, offered to any idle worker."""

    class State(models.TextChoices):
        WAITING = "waiting"
        TAKEN = "taken"
        RETURNED = "returned"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="candidates")
    folder = models.CharField(max_length=100, help_text="Holds the answers, and then the fit.")
    name = models.CharField(max_length=64)
    state = models.CharField(max_length=8, choices=State, default=State.WAITING)

    def __str__(self) -> str:
        return self.name


class AuditQuerySet(models.QuerySet["Audit"]):
    def running(self) -> AuditQuerySet:
        return self.filter(state=Audit.State.RUNNING)

    def asking(self) -> AuditQuerySet:
        """Those that wait for answers."""
        return self.filter(state__in=[Audit.State.RUNNING, Audit.State.RECHECKING])

    def watched(self) -> AuditQuerySet:
        """Those that any new answer may change."""
        return self.exclude(state=Audit.State.ENDED).order_by("id")


class AuditManager(models.Manager["Audit"]):
    def get_queryset(self) -> models.QuerySet[Audit]:
        return super().get_queryset().defer("frozen")


_Audits = AuditManager.from_queryset(AuditQuerySet)


class Audit(models.Model):
    """One attempt at the gate: a frozen batch, its duel and its audit."""

    class State(models.TextChoices):
        RUNNING = "running"
        PASSED = "passed"
        RECHECKING = "rechecking", "Passed, but later answers used up its slack"
        ENDED = "ended", "Failed, cancelled or withdrawn"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="audits")
    round = models.ForeignKey(Round, models.RESTRICT, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)
    # In the database, not a file: unlike a cache, evidence cannot be rebuilt.
    frozen = models.BinaryField(help_text="A `sslcore.gate.frozen.Frozen` of groups and class ids.")
    items_version = models.IntegerField(help_text="Items that came later are not covered.")
    last_answer = models.BigIntegerField(help_text="Only answers after this one are evidence.")
    abandoned = models.JSONField(default=list, help_text="Groups that everyone skipped.")
    state = models.CharField(max_length=16, choices=State, default=State.RUNNING)
    verdict = models.CharField(max_length=16, blank=True, help_text="The duel's, once decided.")
    evidence = models.JSONField(default=dict, help_text="The findings of its latest review.")
    outcome = models.TextField(blank=True, help_text="Why it ended.")

    objects = _Audits()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["dataset"], condition=models.Q(state="running"), name="one_running_audit"
            )
        ]

    def __str__(self) -> str:
        return f"audit {self.pk} ({self.state})"


class Certificate(models.Model):
    """The promise that covers one batch of accepted labels. Its audit holds the evidence."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="certificates")
    audit = models.OneToOneField(Audit, models.CASCADE, related_name="certificate")
    issued_at = models.DateTimeField(auto_now_add=True)
    withdrawn_at = models.DateTimeField(null=True)
    method = models.CharField(max_length=64)
    baseline = models.CharField(max_length=64)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"certificate {self.pk}"

    @property
    def state(self) -> str:
        if self.withdrawn_at:
            return "withdrawn"
        return "rechecking" if self.audit.state == Audit.State.RECHECKING else "valid"
