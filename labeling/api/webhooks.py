"""Messages to your own server when something happens in a data set."""

import json
from datetime import datetime
from typing import Any

from rest_framework import serializers

from labeling.api.endpoints import DATASET, Call, Routes
from labeling.api.pages import Page
from labeling.api.shapes import Body, Params, Reply
from labeling.models.webhooks import Delivery, Webhook
from labeling.services import webhooks
from labeling.services.access import Role

WEBHOOKS = DATASET + "webhooks/"
WEBHOOK = WEBHOOKS + "<int:webhook_id>/"
EVENTS = Webhook.Event.values
routes = Routes()


class NewWebhook(Body):
    url = serializers.CharField(help_text="An `https` or `http` address on the public internet.")
    events = serializers.ListField(
        child=serializers.ChoiceField(EVENTS),
        required=False,
        min_length=1,
        help_text="A new webhook gets all by default.",
    )


class WebhookChanges(NewWebhook):
    url = serializers.CharField(required=False)
    active = serializers.BooleanField(required=False, help_text="False pauses it.")


class WebhookReply(Reply):
    id = serializers.IntegerField()
    url = serializers.CharField()
    events = serializers.ListField(child=serializers.ChoiceField(EVENTS))
    active = serializers.BooleanField()
    secret = serializers.CharField(help_text="What its messages are signed with.")
    created_at = serializers.DateTimeField()


class DeliveryReply(Reply):
    id = serializers.UUIDField(source="message_id", help_text="Sent as `webhook-id`.")
    event = serializers.ChoiceField([*EVENTS, "ping"])
    state = serializers.ChoiceField(
        Delivery.State.values, help_text="`dropped` means that newer messages took its place."
    )
    attempts = serializers.IntegerField()
    next_try_at = serializers.SerializerMethodField()
    status = serializers.IntegerField(allow_null=True, help_text="The receiver's latest.")
    error = serializers.CharField(help_text="Why the latest try failed.")
    message = serializers.SerializerMethodField(help_text="The body that is posted.")
    created_at = serializers.DateTimeField()

    def get_next_try_at(self, delivery: Delivery) -> datetime | None:
        return delivery.due_at if delivery.state == Delivery.State.WAITING else None

    def get_message(self, delivery: Delivery) -> dict[str, Any]:
        return json.loads(delivery.body)


class DeliveryFilters(Params):
    event = serializers.ChoiceField([*EVENTS, "ping"], required=False)
    state = serializers.ChoiceField(Delivery.State.values, required=False)


@routes.get(WEBHOOKS, role=Role.OWNER, reply=WebhookReply, paged=True)
def list_webhooks(call: Call) -> Page:
    """List a data set's webhooks."""
    return call.page(webhooks.list_webhooks(**call.scope))


@routes.post(WEBHOOKS, role=Role.OWNER, body=NewWebhook, reply=WebhookReply, status=[201])
def add_webhook(call: Call) -> Webhook:
    """Add a webhook.

    Each event is posted as JSON and signed as Standard Webhooks prescribes. Any reply but a 2xx
    within 10 seconds is a failure, and the message is tried 8 times over about a day.
    """
    return webhooks.add_webhook(**call.scope, **call.body)


@routes.patch(WEBHOOK, role=Role.OWNER, body=WebhookChanges, reply=WebhookReply)
def change_webhook(call: Call, webhook_id: int) -> Webhook:
    """Change, pause or resume a webhook."""
    return webhooks.change_webhook(**call.scope, webhook_id=webhook_id, **call.body)


@routes.delete(WEBHOOK, role=Role.OWNER)
def delete_webhook(call: Call, webhook_id: int) -> None:
    """Delete a webhook with its waiting messages."""
    webhooks.delete_webhook(**call.scope, webhook_id=webhook_id)


@routes.post(WEBHOOK + "ping/", role=Role.OWNER, reply=DeliveryReply, status=[202])
def ping_webhook(call: Call, webhook_id: int) -> Delivery:
    """Send a test message of the type `ping`."""
    return webhooks.ping(**call.scope, webhook_id=webhook_id)


@routes.get(
    WEBHOOK + "deliveries/",
    role=Role.OWNER,
    params=DeliveryFilters,
    reply=DeliveryReply,
    paged=True,
)
def list_deliveries(call: Call, webhook_id: int) -> Page:
    """List a webhook's messages, newest first.

    Those still to be sent are kept, and the last 20 others of each event.
    """
    webhook = webhooks.get_webhook(**call.scope, webhook_id=webhook_id)
    return call.page(webhook.deliveries.filter(**call.params).order_by("-id"))
