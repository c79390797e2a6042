"""Messages are sent from threads, which must outlive their task in a Celery worker's child."""

import threading

import pytest

from tests.servers import free_port, redis_server
from tests.service.receiver import Receiver
from tests.system.install import Http, wait_for

pytestmark = pytest.mark.long


def test_a_message_that_failed_is_sent_again_by_a_celery_worker(database_url, install):
    port = free_port()
    install.env |= {
        "DATABASE_URL": database_url,
        "REDIS_URL": f"redis://127.0.0.1:{port}",
        "FEWLABEL_WEBHOOK_NETWORKS": "127.0.0.1",
    }
    install.enter_context(redis_server(port))
    install.run("migrate")
    install.start("worker")
    api = Http(install.serve()[1], install.run("adduser", "owner").split()[-1])
    path = f"datasets/{api('POST', 'datasets/', json={'name': 'd', 'kind': 'text'})['id']}/"
    with Receiver() as receiver:
        receiver.reply = lambda request: request.send(503 if len(receiver.got) == 1 else 204)
        threading.Thread(target=receiver.serve_forever, daemon=True).start()
        webhook = {"url": f"http://127.0.0.1:{receiver.server_port}/", "events": ["import.done"]}
        api("POST", f"{path}webhooks/", json=webhook)
        api("POST", f"{path}imports/", files={"file": ("rows.csv", "text\none")})
        first, second = wait_for(lambda: receiver.got[1:] and receiver.got)
        receiver.shutdown()
    assert (first.body, first.headers["webhook-id"]) == (second.body, second.headers["webhook-id"])
    assert receiver.messages[1]["data"]["report"]["added"] == 1
