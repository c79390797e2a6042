from __future__ import annotations

from django.db import models
from django.utils import timezone

from labeling import limits
from labeling.models.answers import Answer
from labeling.models.datasets import Dataset, LabelClass, Member
from labeling.models.items import Item
from labeling.models.people import User


class InvitationQuerySet(models.QuerySet["Invitation"]):
    def open(self) -> InvitationQuerySet:
        return self.filter(expires_at__gt=timezone.now()).order_by("id")


class Invitation(models.Model):
    """A link that gives one person a role. Only its hash is stored, until it is used or revoked."""

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="invitations")
    role = models.CharField(max_length=16, choices=Member.Role)
    note = models.CharField(max_length=limits.NAME_CHARACTERS, blank=True)
    digest = models.CharField(max_length=64, unique=True)
    author = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()

    objects = InvitationQuerySet.as_manager()

    def __str__(self) -> str:
        return f"invitation {self.pk} ({self.role})"


class ProposalQuerySet(models.QuerySet["Proposal"]):
    def open(self) -> ProposalQuerySet:
        return self.filter(state=Proposal.State.OPEN)


class Proposal(models.Model):
    """One person's wish for a new class. Only an owner can add it."""

    class State(models.TextChoices):
        OPEN = "open"
        ACCEPTED = "accepted"
        DECLINED = "declined"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="proposals")
    name = models.CharField(max_length=limits.NAME_CHARACTERS)
    key = models.TextField(help_text="As a class's key.")
    note = models.TextField(blank=True)
    item = models.ForeignKey(Item, models.SET_NULL, null=True, related_name="+")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = ProposalQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name


class DoubtQuerySet(models.QuerySet["Doubt"]):
    def open(self) -> DoubtQuerySet:
        return self.filter(closed=False)

    def flags(self) -> DoubtQuerySet:
        return self.filter(kind=Doubt.Kind.FLAG)

    def conflicts(self) -> DoubtQuerySet:
        return self.filter(kind=Doubt.Kind.CONFLICT)

    def mistakes(self) -> DoubtQuerySet:
        return self.filter(kind=Doubt.Kind.MISTAKE)


class Doubt(models.Model):
    """A reason for a reviewer to look at an item. People raise flags; a job finds the others."""

    class Kind(models.TextChoices):
        """In the order of the review queue."""

        FLAG = "flag"
        CONFLICT = "conflict"
        MISTAKE = "mistake", "Likely mistake"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="doubts", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="doubts")
    group = models.BigIntegerField()
    kind = models.CharField(max_length=16, choices=Kind)
    chance = models.FloatField(default=1, help_text="That the item's label is wrong, by estimate.")
    # The label in doubt: a conflict's consensus, or the one that looks mistaken.
    label = models.ForeignKey(LabelClass, models.CASCADE, null=True, related_name="+")
    suggestion = models.ForeignKey(LabelClass, models.CASCADE, null=True, related_name="+")
    basis = models.BigIntegerField(default=0, help_text="The sum of a conflict's answers' ids.")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    note = models.TextField(blank=True)
    closed = models.BooleanField(default=False)
    # Decisions go only with their data set, and so answers can still be deleted without being read.
    decision = models.ForeignKey(Answer, models.DO_NOTHING, null=True, related_name="doubts")

    objects = DoubtQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["dataset", "group"], name="doubt_group")]

    def __str__(self) -> str:
        return f"{self.kind} on item {self.item_id}"
