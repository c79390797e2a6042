import threading

import pytest

from labeling.api import health
from labeling.services import workers
from tests.servers import free_port

pytestmark = pytest.mark.django_db(transaction=True)


def test_an_install_is_ready_only_with_a_cpu_worker(client):
    workers.report_alive("a", workers.GPU)
    reply = client.get("/readyz")
    assert (reply.status_code, reply.json()["workers"]) == (503, "down")
    assert client.get("/healthz").status_code == 200
    workers.report_alive("b", workers.CPU)
    reply = client.get("/readyz")
    assert reply.status_code == 200
    assert reply.json() == dict.fromkeys(["status", "database", "workers", "files"], "ok")


def test_a_broker_that_is_gone_is_named_and_its_address_is_not(client, settings):
    settings.REDIS_URL = f"redis://:password@127.0.0.1:{free_port()}"
    workers.report_alive("a", workers.CPU)
    reply = client.get("/readyz")
    fine = dict.fromkeys(["database", "workers", "files"], "ok")
    assert (reply.status_code, reply.json()) == (503, fine | {"status": "down", "broker": "down"})


def test_a_load_balancer_may_ask_by_any_address_but_only_for_health(client):
    assert client.get("/healthz", headers={"host": "10.0.0.7:8000"}).status_code == 200
    assert client.get("/sign-in/", headers={"host": "10.0.0.7:8000"}).status_code == 400


def test_a_folder_that_takes_no_file_is_not_ready(client, settings, tmp_path):
    (tmp_path / "volume").symlink_to(tmp_path / "unmounted")
    settings.MEDIA_ROOT = tmp_path / "volume"
    assert client.get("/readyz").json()["files"] == "down"


def test_a_database_that_hangs_is_reported_and_asked_only_once(client, monkeypatch):
    asked, released = [], threading.Event()
    monkeypatch.setattr(health, "PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(health, "_probes", {})
    monkeypatch.setattr(health, "_database", lambda: asked.append(1) or released.wait())
    try:
        assert [client.get("/healthz").status_code for _ in range(3)] == [503] * 3
    finally:
        released.set()
    assert len(asked) == 1
