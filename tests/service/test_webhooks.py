import base64
import hashlib
import hmac
from collections import Counter

import pytest
from django.db import transaction
from django.urls import reverse
from django.utils import timezone

from labeling.models import Dataset, Job
from labeling.models.webhooks import Delivery, Webhook
from labeling.rates import Rates
from labeling.services import deliveries, webhooks
from labeling.services.access import locked
from tests.service.client import blobs
from tests.service.receiver import join_senders, receiver_fixture  # noqa: F401
from tests.system.install import wait_for
from tests.web.reading import words

# Messages are sent from threads, which see only what is committed.
pytestmark = pytest.mark.django_db(transaction=True)


class Hook:
    def __init__(self, dataset, url, **body):
        self.dataset = dataset
        self.made = dataset.call("post", "webhooks/", {"url": url, **body}, status=201)

    def call(self, method, path="", body=None, **options):
        return self.dataset.call(method, f"webhooks/{self.made['id']}/{path}", body, **options)

    def deliveries(self, query=""):
        return self.call("get", f"deliveries/{query}")["results"]

    def emit(self, event, **details):
        dataset = Dataset.objects.get(pk=self.dataset.id)
        with locked(dataset):
            webhooks.emit(dataset, event, **details)


@pytest.fixture
def hook(owner, receiver, monkeypatch):
    monkeypatch.setattr(webhooks, "_pings", Rates("test messages", clock=lambda: 0))
    return Hook(owner.create("table", "abc"), receiver.url)


def sweep():
    webhooks.sweep()
    join_senders()


def time_passes():
    Delivery.objects.update(due_at=timezone.now())
    sweep()


def test_a_message_is_signed_over_its_id_time_and_body(hook, receiver, work):
    sent = hook.call("post", "ping/", status=202)
    work()
    join_senders()
    (request,) = receiver.got
    signed = f"{sent['id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
    key = base64.b64decode(hook.made["secret"].removeprefix("whsec_"))
    expected = base64.b64encode(hmac.new(key, signed, hashlib.sha256).digest()).decode()
    assert request.headers["webhook-signature"] == f"v1,{expected}"
    assert request.headers["webhook-id"] == sent["id"]
    assert receiver.messages == [sent["message"]]
    assert sent["message"]["data"]["dataset"]["id"] == hook.dataset.id
    assert [(each["state"], each["status"]) for each in hook.deliveries()] == [("delivered", 204)]


def test_a_worker_with_another_key_says_so_and_sends_nothing_until_it_is_mended(
    hook, receiver, settings
):
    hook.emit("dataset.done")
    key, settings.SECRET_KEY = settings.SECRET_KEY, "another"
    sweep()
    assert "FEWLABEL_SECRET_KEY" in hook.deliveries()[0]["error"] and not receiver.got
    settings.SECRET_KEY = key
    time_passes()
    assert len(receiver.got) == 1


@pytest.mark.long
def test_a_whole_job_raises_every_event(hook, receiver, work):
    content, truth = blobs()
    hook.dataset.load(work, content)
    hook.dataset.label_until("done", truth, work)
    hook.dataset.call("post", "classes/", {"name": "d"})
    join_senders()
    sweep()
    counts = Counter(message["type"] for message in receiver.messages)
    assert counts.keys() == set(Webhook.Event.values)
    assert counts["import.done"] == counts["dataset.done"] == 1
    assert counts["certificate.issued"] == counts["certificate.withdrawn"]


def test_a_webhook_gets_only_its_own_events_and_none_while_paused(hook, owner, receiver):
    hook.call("patch", "", {"events": ["dataset.done"]})
    other = Hook(owner.create("text"), receiver.url)
    hook.emit("import.done")
    hook.emit("dataset.done", note=1)
    hook.call("patch", "", {"active": False})
    hook.emit("dataset.done", note=2)
    hook.call("post", "ping/", status=409)
    sweep()
    assert not receiver.got
    hook.call("patch", "", {"active": True})
    sweep()
    assert [message["data"]["note"] for message in receiver.messages] == [1]
    assert not other.deliveries()
    other.dataset.call("delete", f"webhooks/{hook.made['id']}/", status=404)


def test_an_event_that_is_rolled_back_is_never_sent(hook):
    with transaction.atomic():
        hook.emit("import.done")
        transaction.set_rollback(True)
    assert not hook.deliveries()


def test_a_failed_message_is_tried_again_later_with_the_same_id(hook, receiver):
    receiver.reply = lambda request: request.send(503 if len(receiver.got) < 3 else 200)
    hook.emit("dataset.done")
    sweep()
    (waiting,) = hook.deliveries()
    assert (waiting["state"], waiting["error"]) == ("waiting", "The receiver replied with 503.")
    assert not Delivery.objects.due().exists()
    for _ in range(4):
        time_passes()
    assert [request.headers["webhook-id"] for request in receiver.got] == [waiting["id"]] * 3
    assert hook.deliveries("?state=delivered")[0]["attempts"] == 3


def test_a_message_fails_after_eight_tries_and_blocks_no_other(hook, receiver):
    receiver.reply = lambda request: request.send(302 if b"import" in request.body else 200)
    hook.emit("import.done")
    hook.emit("dataset.done")
    sweep()
    sweep()
    assert [each["state"] for each in hook.deliveries()] == ["delivered", "waiting"]
    for _ in range(9):
        time_passes()
    (failed,) = hook.deliveries("?state=failed")
    assert failed["attempts"] == len(receiver.got) - 1 == 8
    assert "Redirects are not followed" in failed["error"]


def test_a_message_whose_sender_died_is_sent_again(hook, receiver):
    hook.emit("dataset.done")
    assert deliveries._claim(Webhook.objects.get())
    sweep()
    assert not receiver.got
    time_passes()
    assert hook.deliveries()[0]["state"] == "delivered"


def test_a_private_address_is_refused_when_sending_too(hook, receiver, settings):
    settings.WEBHOOK_NETWORKS = []
    hook.call("patch", "", {"url": f"http://127.0.0.1:{receiver.server_port}/"}, status=400)
    hook.emit("dataset.done")
    sweep()
    assert "FEWLABEL_WEBHOOK_NETWORKS" in hook.deliveries()[0]["error"]
    assert not receiver.connections


def test_a_stalled_receiver_holds_up_no_job_and_then_gets_the_latest_round(hook, receiver, work):
    receiver.reply = lambda request: receiver.released.wait() and request.send(200)
    hook.emit("round.done", number=0)
    work()
    wait_for(lambda: receiver.got)
    for number in range(1, 40):
        hook.emit("round.done", number=number)
    work()
    assert not Job.objects.unfinished().exists()
    states = Counter(each["state"] for each in hook.deliveries())
    assert states == {"sending": 1, "waiting": 1, "dropped": deliveries.KEEP_FINISHED}
    receiver.released.set()
    join_senders()
    assert [message["data"]["number"] for message in receiver.messages] == [0, 39]


def test_a_stalled_receiver_holds_up_no_other(hook, receiver):
    receiver.reply = lambda to: ("quick" in to.path or receiver.released.wait()) and to.send(200)
    quick = Hook(hook.dataset, f"{receiver.url}quick")
    hook.emit("dataset.done")
    webhooks.sweep()
    assert wait_for(lambda: quick.deliveries("?state=delivered"))
    assert not hook.deliveries("?state=delivered")


def test_the_oldest_waiting_messages_of_a_kind_make_room(hook, monkeypatch):
    monkeypatch.setattr(deliveries, "MOST_WAITING", 2)
    hook.emit("certificate.issued", number=0)
    for number in range(1, 5):
        hook.emit("import.done", number=number)
    waiting = hook.deliveries("?state=waiting")
    assert [each["message"]["data"]["number"] for each in waiting] == [4, 3, 0]


def test_deleting_a_data_set_while_it_is_being_sent_to_is_no_fault(hook, receiver, caplog):
    receiver.reply = lambda request: receiver.released.wait() and request.send(200)
    hook.emit("dataset.done")
    webhooks.sweep()
    wait_for(lambda: receiver.got)
    hook.dataset.call("delete")
    receiver.released.set()
    join_senders()
    assert not Delivery.objects.exists()
    assert not caplog.records


def test_webhooks_and_test_messages_are_limited(hook, receiver):
    for _ in range(webhooks.MOST_WEBHOOKS - 1):
        Hook(hook.dataset, receiver.url)
    hook.dataset.call("post", "webhooks/", {"url": receiver.url}, status=409)
    for _ in range(webhooks.PINGS_A_MINUTE):
        hook.call("post", "ping/")
    assert "20 test messages a minute" in hook.call("post", "ping/", status=429)["detail"]


def test_an_owner_manages_webhooks_on_the_settings_page(owner, client, receiver):
    client.force_login(owner.user)
    address = reverse("webhooks", args=[owner.create("text").id])

    def send(**form):
        return client.post(address, form, follow=True)

    refused = send(add="", url="http://10.1.2.3/", events=["round.done"])
    assert "not on the public internet" in words(refused)
    assert 'value="http://10.1.2.3/"' in refused.text
    assert "Choose at least one event" in words(send(add="", url=receiver.url))
    added = send(add="", url=f"{receiver.url}<em>", events=["round.done"])
    webhook = Webhook.objects.get(events=["round.done"])
    assert webhook.secret in added.text and "<em>" not in added.text

    receiver.reply = lambda request: request.send(500)
    send(action="ping", webhook=webhook.pk)
    sweep()
    assert "replied with 500. Try 2 is due" in words(client.get(address))
    assert "Paused" in words(send(action="pause", webhook=webhook.pk))
    assert "Paused" not in words(send(action="resume", webhook=webhook.pk))
    send(action="delete", webhook=webhook.pk)
    assert send(action="delete", webhook=webhook.pk).status_code == 404
