from __future__ import annotations

from django.db import models

from labeling import limits
from labeling.models.people import User


class DatasetQuerySet(models.QuerySet["Dataset"]):
    def open_to(self, user: User) -> DatasetQuerySet:
        return self if user.is_superuser else self.filter(members__user=user)


class DatasetManager(models.Manager["Dataset"]):
    def get_queryset(self) -> models.QuerySet[Dataset]:
        return super().get_queryset().filter(deleted=False)


_Datasets = DatasetManager.from_queryset(DatasetQuerySet)


class Dataset(models.Model):
    """Items to sort into classes. Every write to its parts first locks this row."""

    class Kind(models.TextChoices):
        TEXT = "text"
        TABLE = "table"
        IMAGE = "image"

    name = models.CharField(max_length=limits.NAME_CHARACTERS)
    kind = models.CharField(max_length=16, choices=Kind)
    created_at = models.DateTimeField(auto_now_add=True)
    deleted = models.BooleanField(default=False, help_text="Its rows are still being removed.")
    # [{"name", "role"}] in import order; a role is "id", "label", "feature" or "extra".
    columns = models.JSONField(default=list)

    method = models.CharField(max_length=64, default="auto")
    strategy = models.CharField(max_length=32, default="auto")
    synthesis = models.BooleanField(default=False)
    target = models.FloatField(default=0.95)
    budget = models.PositiveIntegerField(null=True, blank=True)
    stream_rate = models.FloatField(
        null=True, blank=True, help_text="The share of new arrivals to flag for a person."
    )
    audit_requested = models.BooleanField(default=False)
    guidelines = models.TextField(blank=True, help_text="Plain text that annotators have at hand.")
    overlap = models.FloatField(default=0.05, help_text="The share of items that go to two people.")
    overlap_owed = models.FloatField(default=0, help_text="Second opinions due but not yet queued.")
    checked = models.JSONField(default=dict, help_text="As it was at the last look for mistakes.")

    # The pretrained encoder of its texts or images, or why it has none.
    encoder = models.CharField(max_length=500, blank=True)
    encoder_error = models.TextField(blank=True)

    # Kept in step with the rows they count, so that no request has to count them.
    item_count = models.IntegerField(default=0)
    human_count = models.IntegerField(default=0)
    accepted_count = models.IntegerField(default=0)
    unclear_count = models.IntegerField(default=0)
    answer_count = models.IntegerField(default=0, help_text="Answers people gave to queries.")

    # A round compares these with the values it started from.
    items_version = models.IntegerField(default=0)
    classes_version = models.IntegerField(default=0)
    setup_version = models.IntegerField(default=0, help_text="Any change but an answer.")
    answers_version = models.IntegerField(default=0)

    objects = _Datasets()
    with_deleted = DatasetQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    @property
    def open_count(self) -> int:
        return self.item_count - self.human_count - self.accepted_count - self.unclear_count

    @property
    def counts(self) -> dict[str, int]:
        return {
            "items": self.item_count,
            "human": self.human_count,
            "accepted": self.accepted_count,
            "unclear": self.unclear_count,
            "open": self.open_count,
        }

    @property
    def phase(self) -> str:
        if self.audits.asking().exists():
            return "auditing"
        if self.item_count and not self.open_count:
            return "done"
        return "learning" if self.rounds.exists() else "preparing"

    @property
    def answers_left(self) -> int | None:
        return None if self.budget is None else max(self.budget - self.answer_count, 0)

    def columns_with(self, *roles: str) -> list[str]:
        return [column["name"] for column in self.columns if column["role"] in roles]


class Member(models.Model):
    class Role(models.TextChoices):
        """From the fewest rights to the most."""

        ANNOTATOR = "annotator"
        REVIEWER = "reviewer"
        OWNER = "owner"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "user"], name="one_role")]

    def __str__(self) -> str:
        return f"{self.user} ({self.role})"


class LabelClassQuerySet(models.QuerySet["LabelClass"]):
    def active(self) -> LabelClassQuerySet:
        return self.filter(state=LabelClass.State.ACTIVE).order_by("id")


class LabelClass(models.Model):
    class State(models.TextChoices):
        PENDING = "pending", "Brought by an import that is not complete"
        ACTIVE = "active"
        MERGED = "merged"
        ARCHIVED = "archived"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="classes")
    name = models.CharField(max_length=limits.NAME_CHARACTERS)
    key = models.TextField(help_text="The name without letter case or surrounding spaces.")
    description = models.TextField(blank=True)
    state = models.CharField(max_length=16, choices=State, default=State.ACTIVE)
    merged_into = models.ForeignKey("self", models.CASCADE, null=True, blank=True, related_name="+")

    objects = LabelClassQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "key"],
                condition=models.Q(state__in=["pending", "active"]),
                name="one_class_a_name",
            )
        ]

    def __str__(self) -> str:
        return self.name
