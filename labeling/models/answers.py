from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from django.db import models
from django.db.models.functions import Coalesce

from labeling.models.datasets import Dataset, LabelClass
from labeling.models.items import Import, Item
from labeling.models.people import User


class QueryQuerySet(models.QuerySet["Query"]):
    def waiting(self) -> QueryQuerySet:
        return self.filter(state=Query.State.WAITING)

    def leased(self) -> QueryQuerySet:
        return self.filter(state=Query.State.LEASED)

    def skipped(self) -> QueryQuerySet:
        return self.filter(state=Query.State.SKIPPED)

    def live(self) -> QueryQuerySet:
        return self.filter(state__in=[Query.State.WAITING, Query.State.LEASED])


class Query(models.Model):
    """An item put to one person. To go to someone else, it is copied."""

    class Reason(models.TextChoices):
        COVERAGE = "coverage"
        UNCERTAIN = "uncertain"
        DISAGREEMENT = "disagreement"
        RARE_CLASS = "rare_class"
        SPOT_CHECK = "spot_check"
        DUEL = "duel"
        AUDIT = "audit"

    class State(models.TextChoices):
        WAITING = "waiting"
        LEASED = "leased"
        ANSWERED = "answered"
        SKIPPED = "skipped"
        LAPSED = "lapsed", "Expired or no longer needed; a late answer is still kept"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="queries", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="queries")
    group = models.BigIntegerField()
    reason = models.CharField(max_length=16, choices=Reason)
    rank = models.IntegerField(default=0)
    # [[class id, probability]], likeliest first. A query without any is blind.
    suggestions = models.JSONField(default=list)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    leased_until = models.DateTimeField(null=True)

    objects = QueryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "queries"
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "group"],
                condition=models.Q(state__in=["waiting", "leased"]),
                name="one_live_query_a_group",
            )
        ]
        indexes = [
            models.Index(fields=["dataset", "state", "rank"], name="query_queue"),
            models.Index(fields=["dataset", "leased_until"], name="query_recent"),
        ]

    def __str__(self) -> str:
        return f"query {self.pk} ({self.reason})"


class AnswerQuerySet(models.QuerySet["Answer"]):
    def standing(self) -> AnswerQuerySet:
        """Oldest first, without undone ones and those of incomplete imports."""
        complete = models.Q(origin=None) | models.Q(origin__sequence__isnull=False)
        return self.filter(complete, undone_at=None).order_by("id")

    def said(self, *fields: str) -> Iterable[tuple[Any, ...]]:
        """Each answer's class id as it is after any merges, followed by `fields`."""
        return self.values_list(Coalesce("label__merged_into", "label"), *fields)

    def in_force(self) -> AnswerQuerySet:
        """The standing answers, less those that name an archived class."""
        archived = LabelClass.State.ARCHIVED
        standing = self.standing().exclude(label__state=archived)
        return standing.exclude(label__merged_into__state=archived)


class Answer(models.Model):
    """What one person said. Later answers supersede it; it is never overwritten."""

    class How(models.TextChoices):
        BLIND = "blind"
        SUGGESTED = "suggested", "With a suggestion"
        BULK = "bulk", "In bulk"
        IMPORTED = "imported", "By import"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="answers")
    item = models.ForeignKey(Item, models.CASCADE, related_name="answers")
    group = models.BigIntegerField()
    # No label means "can't tell".
    label = models.ForeignKey(LabelClass, models.RESTRICT, null=True, related_name="answers")
    how = models.CharField(max_length=16, choices=How)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    query = models.ForeignKey(Query, models.SET_NULL, null=True, related_name="answers")
    origin = models.ForeignKey(Import, models.CASCADE, null=True, related_name="answers")
    created_at = models.DateTimeField(auto_now_add=True)
    undone_at = models.DateTimeField(null=True)

    objects = AnswerQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["query"], condition=models.Q(undone_at=None), name="one_answer_a_query"
            )
        ]
        indexes = [models.Index(fields=["dataset", "group"], name="answer_group")]

    def __str__(self) -> str:
        return f"answer {self.pk} ({self.how})"
