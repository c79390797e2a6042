"""Outages and proxies, as a client meets them."""

import errno
import sqlite3
from ipaddress import ip_network

import pytest
import requests
from django.db import OperationalError, connection

from labeling.api import server
from labeling.models import Answer
from tests.service.server import serving
from tests.service.test_api_failures import detail


def fail(*arguments, **options):
    raise OSError(errno.ENOSPC, "No space left on device")


def refuse_statements(*arguments):
    cause = sqlite3.OperationalError("database or disk is full")
    cause.sqlite_errorcode = sqlite3.SQLITE_FULL
    raise OperationalError(*cause.args) from cause


def test_without_its_database_every_request_is_a_503_and_then_works_again(texts, owner, client):
    (query,) = texts.queries(1)
    client.force_login(owner.user)
    client.raise_request_exception = owner.http.raise_request_exception = False
    with connection.execute_wrapper(refuse_statements):
        reply = owner.http.post(f"/api/v1/queries/{query['id']}/answer/", {"label": "a"})
        page = client.get("/")
    assert "Try again" in detail(reply, 503)
    assert (page.status_code, page["Retry-After"], reply["Retry-After"]) == (503, "5", "5")
    assert "Try again" in page.text
    owner.answer(query, "a")
    assert Answer.objects.count() == 1


def test_an_upload_to_a_full_disk_is_a_503(texts, owner, monkeypatch):
    owner.http.raise_request_exception = False
    monkeypatch.setattr("django.core.files.storage.default_storage.save", fail)
    monkeypatch.setattr("labeling.storage.writing", fail)
    with pytest.raises(AssertionError, match="its disk is full"):
        texts.upload("text\nnew")


@pytest.fixture
def echo(monkeypatch):
    """The real server around an application that tells whom it takes the client for."""

    def application(environ, start_response):
        start_response("200 OK", [])
        said = environ["wsgi.url_scheme"], environ["REMOTE_ADDR"]
        return [" ".join([*said, environ.get("HTTP_X_FORWARDED_PROTO", "-")]).encode()]

    monkeypatch.setattr(server, "get_wsgi_application", lambda: application)
    with serving() as (host, port), requests.Session() as session:
        session.trust_env = False
        yield lambda **options: session.post(f"http://{host}:{port}/", timeout=60, **options)


def test_a_body_that_the_disk_has_no_room_for_is_read_to_its_end_and_refused(echo, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("waitress.buffers.TempfileBasedBuffer.newfile", fail)
        reply = echo(data=bytes(20 * 1024**2))
    assert reply.status_code == 503 and "disk is full" in reply.json()["detail"]
    assert echo(data=bytes(1024**2)).ok


@pytest.mark.parametrize(
    ("behind_proxy", "proxies", "seen"),
    [
        (True, None, "https 192.0.2.7 https"),
        (True, "10.0.0.0/8", "http 127.0.0.1 -"),
        (False, None, "http 127.0.0.1 -"),
    ],
)
def test_only_the_proxy_is_believed_and_only_for_its_own_entry(
    echo, settings, behind_proxy, proxies, seen
):
    settings.BEHIND_PROXY = behind_proxy
    if proxies:
        settings.PROXIES = [ip_network(proxies)]
    headers = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.99, 192.0.2.7"}
    assert echo(headers=headers).text == seen
