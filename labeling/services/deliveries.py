"""The queue of webhook messages: bounded, signed, retried, and sent beside the worker's jobs."""

import base64
import hmac
import json
import logging
import threading
import time
from datetime import timedelta
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection
from django.utils import timezone

from labeling import outbound
from labeling.errors import NotFound
from labeling.models.webhooks import SECRET_PREFIX, Delivery, DeliveryQuerySet, Webhook
from labeling.services.access import digest_of, locked

State = Delivery.State

PAUSES = [timedelta(seconds=each) for each in (10, 60, 300, 1800, 2 * 3600, 6 * 3600, 16 * 3600)]
SILENCE = timedelta(minutes=2)
# For each webhook and kind of event. Only the latest round is news.
MOST_WAITING = 1_000
MOST_WAITING_ROUNDS = 1
KEEP_FINISHED = 20
OTHER_KEY = (
    "It cannot be signed: the worker's FEWLABEL_SECRET_KEY is not the one that this webhook was "
    "added under. Give the worker that key, or add the webhook again."
)

log = logging.getLogger(__name__)
_senders = threading.BoundedSemaphore(32)


def add(webhook: Webhook, event: str, details: dict[str, Any]) -> Delivery:
    """Call with the data set locked."""
    dataset = webhook.dataset
    about = {"id": dataset.pk, "name": dataset.name, "counts": dataset.counts}
    message = {"type": event, "timestamp": timezone.now(), "data": {"dataset": about, **details}}
    body = json.dumps(message, cls=DjangoJSONEncoder)
    delivery = webhook.deliveries.create(event=event, body=body)
    _trim(webhook, event)
    return delivery


def start_sending(deliveries: DeliveryQuerySet) -> None:
    """Each webhook gets a thread, so that a slow receiver holds up neither a round nor another
    receiver. What finds no free thread is left for the next sweep."""
    due = Webhook.objects.filter(pk__in=deliveries.due().values("webhook"))
    for webhook in due.select_related("dataset").order_by("?"):
        if not _senders.acquire(blocking=False):
            return
        threading.Thread(target=_drain, args=[webhook], name="webhook", daemon=True).start()


def signature(secret: str, message_id: str, timestamp: int, body: bytes) -> str:
    """As in the Standard Webhooks specification, so that its libraries can check it."""
    key = base64.b64decode(secret.removeprefix(SECRET_PREFIX))
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def _drain(webhook: Webhook) -> None:
    """Stop at the first failure: the receiver is probably down, and a sweep comes soon."""
    try:
        while (delivery := _claim(webhook)) and _send(delivery):
            pass
    except NotFound:
        pass
    except Exception:
        log.exception("Sending to %s failed", webhook)
    finally:
        _senders.release()
        connection.close()


def _claim(webhook: Webhook) -> Delivery | None:
    """The oldest that is due, unless another thread or process is sending to this webhook."""
    with locked(webhook.dataset):
        now = timezone.now()
        sending = webhook.deliveries.filter(state=State.SENDING)
        if sending.filter(due_at__gt=now).exists():
            return None
        sending.filter(attempts__gt=len(PAUSES)).update(
            state=State.FAILED, error="The worker stopped while sending it."
        )
        mine = Delivery.objects.due().filter(webhook=webhook)
        delivery = mine.select_related("webhook__dataset").order_by("id").first()
        if delivery:
            delivery.state, delivery.due_at = State.SENDING, now + SILENCE
            delivery.attempts += 1
            delivery.save(update_fields=["state", "due_at", "attempts"])
        return delivery


def _send(delivery: Delivery) -> bool:
    webhook, body = delivery.webhook, delivery.body.encode()
    if digest_of(webhook.secret) != webhook.digest:
        _record(delivery, None, OTHER_KEY)
        return False
    message_id, now = str(delivery.message_id), int(time.time())
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Fewlabel",
        "webhook-id": message_id,
        "webhook-timestamp": str(now),
        "webhook-signature": signature(webhook.secret, message_id, now, body),
    }
    try:
        status = outbound.post(webhook.url, body, headers)
    except outbound.Unreachable as reason:
        _record(delivery, None, str(reason))
        return False
    redirect = " Redirects are not followed." if status // 100 == 3 else ""
    taken = status // 100 == 2
    _record(delivery, status, "" if taken else f"The receiver replied with {status}.{redirect}")
    return taken


def _record(delivery: Delivery, status: int | None, error: str) -> None:
    state, due_at = State.FAILED if error else State.DELIVERED, timezone.now()
    if error and delivery.attempts <= len(PAUSES):
        state, due_at = State.WAITING, due_at + PAUSES[delivery.attempts - 1]
    with locked(delivery.webhook.dataset):
        mine = Delivery.objects.filter(pk=delivery.pk, attempts=delivery.attempts)
        mine.update(state=state, due_at=due_at, status=status, error=error)
        _trim(delivery.webhook, delivery.event)


def _trim(webhook: Webhook, event: str) -> None:
    alike = Delivery.objects.filter(webhook=webhook, event=event).order_by("-id")
    room = MOST_WAITING_ROUNDS if event == Webhook.Event.ROUND_DONE else MOST_WAITING
    surplus = alike.filter(state=State.WAITING).values("id")[room:]
    alike.filter(pk__in=surplus).update(state=State.DROPPED)
    finished = alike.exclude(state__in=[State.WAITING, State.SENDING])
    alike.filter(pk__in=finished.values("id")[KEEP_FINISHED:]).delete()
