from __future__ import annotations

import base64
import uuid

from django.db import models
from django.utils import timezone
from django.utils.crypto import salted_hmac

from labeling.models.datasets import Dataset

SECRET_PREFIX = "whsec_"


class Webhook(models.Model):
    """An address that is told of a data set's events."""

    class Event(models.TextChoices):
        IMPORT_DONE = "import.done", "Import done"
        ROUND_DONE = "round.done", "Round done"
        CERTIFICATE_ISSUED = "certificate.issued", "Certificate issued"
        CERTIFICATE_WITHDRAWN = "certificate.withdrawn", "Certificate withdrawn"
        DATASET_DONE = "dataset.done", "Data set done"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="webhooks")
    url = models.TextField()
    events = models.JSONField()
    active = models.BooleanField(default=True)
    # Signing needs the secret itself, so it is derived from this and the install's key.
    salt = models.UUIDField(default=uuid.uuid4)
    digest = models.CharField(max_length=64, help_text="Of the secret that its owner was given.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"webhook {self.pk}"

    @property
    def secret(self) -> str:
        key = salted_hmac("webhook", str(self.salt), algorithm="sha256").digest()
        return SECRET_PREFIX + base64.b64encode(key).decode()


class DeliveryQuerySet(models.QuerySet["Delivery"]):
    def unfinished(self) -> DeliveryQuerySet:
        return self.filter(state__in=[Delivery.State.WAITING, Delivery.State.SENDING])

    def due(self) -> DeliveryQuerySet:
        return self.unfinished().filter(webhook__active=True, due_at__lte=timezone.now())


class Delivery(models.Model):
    """One event on its way to one webhook."""

    class State(models.TextChoices):
        WAITING = "waiting"
        SENDING = "sending"
        DELIVERED = "delivered"
        FAILED = "failed"
        DROPPED = "dropped"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    message_id = models.UUIDField(default=uuid.uuid4)
    event = models.CharField(max_length=32)
    body = models.TextField()
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    attempts = models.IntegerField(default=0)
    due_at = models.DateTimeField(
        default=timezone.now,
        help_text="Its next try. While sending: when its sender counts as dead.",
    )
    status = models.IntegerField(null=True, help_text="The receiver's, on the latest try.")
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    objects = DeliveryQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["state", "due_at"], name="delivery_queue")]

    def __str__(self) -> str:
        return f"delivery {self.pk} ({self.event})"
