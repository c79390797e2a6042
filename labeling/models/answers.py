from __future__ import annotations

from typing import Any

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from labeling import limits
from labeling.models.datasets import Dataset, LabelClass
from labeling.models.items import Import, Item
from labeling.models.people import User

# One known person's answer about one item. Bulk labels and plain imports far outnumber these.
_PERSONAL = Q(undone_at=None) & (Q(query__isnull=False) | Q(author_name__gt=""))


class QueryQuerySet(models.QuerySet["Query"]):
    def first_opinions(self) -> QueryQuerySet:
        return self.filter(first_by=None)

    def second_opinions(self) -> QueryQuerySet:
        return self.filter(first_by__isnull=False)

    def waiting(self) -> QueryQuerySet:
        """The queue that rounds and audits fill. Second opinions wait beside it."""
        return self.filter(state=Query.State.WAITING, first_by=None)

    def leased(self) -> QueryQuerySet:
        return self.filter(state=Query.State.LEASED)

    def skipped(self) -> QueryQuerySet:
        return self.filter(state=Query.State.SKIPPED)

    def live(self) -> QueryQuerySet:
        """In the queue, or in someone's hands."""
        either = self.filter(state__in=[Query.State.WAITING, Query.State.LEASED])
        return either.filter(Q(first_by=None) | Q(state=Query.State.LEASED))


class Query(models.Model):
    """An item put to one person. To go to someone else, it is copied."""

    class Reason(models.TextChoices):
        COVERAGE = "coverage"
        UNCERTAIN = "uncertain"
        DISAGREEMENT = "disagreement"
        RARE_CLASS = "rare_class"
        ARRIVAL = "arrival"
        SPOT_CHECK = "spot_check"
        DUEL = "duel"
        AUDIT = "audit"
        SECOND_OPINION = "second_opinion"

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
    leased_at = models.DateTimeField(null=True, help_text="When it was last handed out or renewed.")
    leased_until = models.DateTimeField(null=True)
    # Of a second opinion: who gave the first, and so must not get this query.
    first_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+", db_index=False)

    objects = QueryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "queries"
        constraints = [
            models.UniqueConstraint(
                fields=["dataset", "group"],
                condition=Q(state__in=["waiting", "leased"], first_by=None),
                name="one_live_query_a_group",
            )
        ]
        indexes = [
            # With `first_by`, a person's own second opinions are passed over within the index.
            models.Index(fields=["dataset", "state", "rank", "first_by"], name="query_queue"),
            models.Index(fields=["dataset", "group", "state"], name="query_group"),
            models.Index(fields=["dataset", "leased_at"], name="query_recent"),
        ]

    def __str__(self) -> str:
        return f"query {self.pk} ({self.reason})"


class Bulk(models.Model):
    """One labelling of a selection. Its answers are undone together."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="bulks")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    label = models.ForeignKey(LabelClass, models.RESTRICT, related_name="+")
    count = models.IntegerField(help_text="The items selected.")
    created_at = models.DateTimeField(auto_now_add=True)
    undone_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return f"{self.count} items as {self.label}"


class AnswerQuerySet(models.QuerySet["Answer"]):
    def standing(self) -> AnswerQuerySet:
        """Oldest first, without undone ones and those of incomplete imports."""
        complete = Q(origin=None) | Q(origin__sequence__isnull=False)
        return self.filter(complete, undone_at=None).order_by("id")

    def personal(self) -> AnswerQuerySet:
        """Answers to queries, and imported ones that name their author."""
        return self.filter(_PERSONAL)

    def said(self, *fields: str) -> models.QuerySet[Answer, tuple[Any, ...]]:
        """Each answer's class id as it is after any merges, followed by `fields`."""
        return self.values_list(Coalesce("label__merged_into", "label"), *fields)

    def in_force(self) -> AnswerQuerySet:
        """The standing answers, less those that name an archived class and those that one of them
        replaced: a label that was corrected or overruled must not come back."""
        archived = LabelClass.State.ARCHIVED
        void = Q(label__state=archived) | Q(label__merged_into__state=archived)
        replacing = Answer.objects.filter(
            void,
            Q(how__in=[Answer.How.REVIEWED, Answer.How.BULK])
            | Q(how=Answer.How.CORRECTED, author=OuterRef("author")),
            dataset=OuterRef("dataset"),
            group=OuterRef("group"),
            pk__gt=OuterRef("pk"),
            undone_at=None,
        )
        return self.standing().exclude(void).exclude(Exists(replacing))


class Answer(models.Model):
    """What one person said. Later answers supersede it; it is never overwritten."""

    class How(models.TextChoices):
        BLIND = "blind"
        SUGGESTED = "suggested", "With a suggestion"
        # Blind too, but kept apart so that it can never take a first answer's place as evidence.
        SECOND = "second_opinion", "As a second opinion"
        CORRECTED = "corrected", "As a correction of one's own answer"
        REVIEWED = "reviewed", "As a reviewer's decision"
        BULK = "bulk", "In bulk"
        IMPORTED = "imported", "By import"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="answers")
    item = models.ForeignKey(Item, models.CASCADE, related_name="answers")
    group = models.BigIntegerField()
    # No label means "can't tell".
    label = models.ForeignKey(LabelClass, models.RESTRICT, null=True, related_name="answers")
    how = models.CharField(max_length=16, choices=How)
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    author_name = models.CharField(
        max_length=limits.NAME_CHARACTERS, blank=True, help_text="Who gave it in another tool."
    )
    query = models.ForeignKey(
        Query, models.SET_NULL, null=True, related_name="answers", db_index=False
    )
    origin = models.ForeignKey(Import, models.CASCADE, null=True, related_name="answers")
    bulk = models.ForeignKey(
        Bulk, models.CASCADE, null=True, related_name="answers", db_index=False
    )
    created_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)

    objects = AnswerQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["query"], condition=Q(undone_at=None), name="one_answer_a_query"
            )
        ]
        indexes = [
            models.Index(fields=["dataset", "group"], name="answer_group"),
            models.Index(fields=["dataset", "how"], name="answer_how"),
            models.Index(fields=["dataset", "group"], condition=_PERSONAL, name="answer_personal"),
            # Partial, so that imported labels do not pay for them.
            models.Index(fields=["query"], condition=Q(query__isnull=False), name="answer_query"),
            models.Index(fields=["bulk"], condition=Q(bulk__isnull=False), name="answer_bulk"),
        ]

    def __str__(self) -> str:
        return f"answer {self.pk} ({self.how})"

    @property
    def label_name(self) -> str | None:
        """Its class's name as it is after any merges."""
        return (self.label.merged_into or self.label).name if self.label else None

    @property
    def who(self) -> str:
        """Empty if it came by an import that did not say."""
        if self.how == Answer.How.IMPORTED:
            return self.author_name
        return self.author.username if self.author else ""
