"""Waking workers through a real Redis."""

import threading

import pytest
import redis

from labeling import broker
from tests.servers import free_port, redis_server


@pytest.fixture
def port(monkeypatch):
    port = free_port()
    monkeypatch.setattr(broker, "_thread", threading.local())
    monkeypatch.setitem(broker.app.conf, "broker_write_url", f"redis://127.0.0.1:{port}")
    return port


def test_messages_do_not_pile_up_and_go_out_again_once_redis_is_back(port):
    for _ in range(2):
        broker.wake("quick")
        with redis_server(port), redis.Redis("127.0.0.1", port) as server:
            for _ in range(5):
                broker.wake("quick")
            assert server.llen("quick") == 1


def test_a_full_redis_fails_no_request(port, caplog):
    with redis_server(port, "--save", "", "--maxmemory", "1"):
        broker.wake("quick")
    assert "did not take a message" in caplog.text
