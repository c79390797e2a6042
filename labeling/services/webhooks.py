"""Webhooks: how owners manage them, and how the rest of the service raises their events."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from labeling import outbound
from labeling.errors import BadInput, Conflict, NotFound
from labeling.models import Dataset, Job, User
from labeling.models.webhooks import Delivery, Webhook
from labeling.rates import Rates
from labeling.services import deliveries, jobs
from labeling.services.access import Role, digest_of, locked, require

MOST_WEBHOOKS = 10
PINGS_A_MINUTE = 20

_pings = Rates("test messages")


def list_webhooks(*, user: User, dataset: Dataset) -> QuerySet[Webhook]:
    require(user, dataset, Role.OWNER)
    return Webhook.objects.filter(dataset=dataset)


def get_webhook(*, user: User, dataset: Dataset, webhook_id: int) -> Webhook:
    webhook = list_webhooks(user=user, dataset=dataset).filter(pk=webhook_id).first()
    if webhook is None:
        raise NotFound("There is no such webhook.")
    return webhook


def add_webhook(
    *, user: User, dataset: Dataset, url: str, events: Sequence[str] = Webhook.Event.values
) -> Webhook:
    others = list_webhooks(user=user, dataset=dataset)
    outbound.check_url(url)
    webhook = Webhook(dataset=dataset, url=url, events=_known(events))
    webhook.digest = digest_of(webhook.secret)
    with locked(dataset):
        if others.count() >= MOST_WEBHOOKS:
            raise Conflict(f"A data set has at most {MOST_WEBHOOKS} webhooks. Delete one first.")
        webhook.save()
    return webhook


def change_webhook(
    *,
    user: User,
    dataset: Dataset,
    webhook_id: int,
    url: str | None = None,
    events: Sequence[str] | None = None,
    active: bool | None = None,
) -> Webhook:
    """A paused webhook misses new events. Those already waiting are sent once it is resumed."""
    with locked(dataset):
        webhook = get_webhook(user=user, dataset=dataset, webhook_id=webhook_id)
        if url is not None:
            outbound.check_url(url)
            webhook.url = url
        if events is not None:
            webhook.events = _known(events)
        if active is not None:
            webhook.active = active
        webhook.save()
    return webhook


def delete_webhook(*, user: User, dataset: Dataset, webhook_id: int) -> None:
    with locked(dataset):
        get_webhook(user=user, dataset=dataset, webhook_id=webhook_id).delete()


def ping(*, user: User, dataset: Dataset, webhook_id: int) -> Delivery:
    """Send a test message, by the same route as any event."""
    with locked(dataset):
        webhook = get_webhook(user=user, dataset=dataset, webhook_id=webhook_id)
        if not webhook.active:
            raise Conflict("This webhook is paused. Resume it first.")
        _pings.count(user.pk, PINGS_A_MINUTE)
        jobs.enqueue(dataset, Job.Kind.DELIVER)
        return deliveries.add(webhook, "ping", {})


def emit(dataset: Dataset, event: str, **details: Any) -> None:
    """Call with the data set locked, so that the message exists exactly if its cause does."""
    event = Webhook.Event(event).value
    listening = [each for each in dataset.webhooks.filter(active=True) if event in each.events]
    for webhook in listening:
        deliveries.add(webhook, event, details)
    if listening:
        jobs.enqueue(dataset, Job.Kind.DELIVER)


def deliver(job: Job) -> None:
    deliveries.start_sending(Delivery.objects.filter(webhook__dataset=job.dataset_id))


def sweep() -> None:
    """Start the retries that are due."""
    deliveries.start_sending(Delivery.objects.all())


def _known(events: Sequence[str]) -> list[str]:
    known = Webhook.Event.values
    if not events or not set(events) <= set(known):
        raise BadInput(f"Choose one or more of the events {', '.join(known)}.")
    return [event for event in known if event in events]
