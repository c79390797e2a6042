import json
import socket
from http.client import HTTPResponse

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st
from rest_framework.test import APIClient

from labeling import limits
from labeling.api import throttling
from labeling.errors import TooFrequent
from labeling.rates import MINUTE, Rates
from tests.service.client import Client
from tests.service.server import serving

DATASETS = "/api/v1/datasets/"
JSON = "application/json"


def detail(reply, status):
    assert (reply.status_code, reply["Content-Type"]) == (status, JSON), reply.content
    assert list(reply.json()) == ["detail"]
    assert int(reply["Content-Length"]) == len(reply.content) < 5_000
    return reply.json()["detail"]


@pytest.mark.parametrize("path", ["/api/", "/api/v2/datasets/", "/api/v1/docs", DATASETS + "x/"])
def test_an_unknown_path_is_a_json_404(owner, path):
    assert "no such call" in detail(owner.http.post(path), 404)


def test_an_id_that_no_database_holds_is_a_404(owner, texts):
    detail(owner.http.delete(f"{DATASETS}{texts.id}/members/a%00/"), 404)
    detail(owner.http.get(f"/api/v1/jobs/{2**63}/"), 404)
    detail(owner.http.get(f"/api/v1/jobs/{'9' * 5000}/"), 404)


@pytest.mark.parametrize(
    ("path", "allowed"), [(DATASETS, "GET, POST, HEAD"), ("/api/v1/schema/", "GET, HEAD")]
)
def test_a_wrong_method_is_told_the_right_ones(owner, path, allowed):
    reply = owner.http.put(path)
    detail(reply, 405)
    assert reply["Allow"] == allowed
    assert owner.http.head(path).status_code == 200


@pytest.mark.parametrize("header", [None, "Bearer", "Bearer a b", "Bearer \xff", "Basic eDp5"])
def test_a_missing_or_malformed_token_is_a_401(db, header):
    reply = APIClient(headers={"Authorization": header} if header else {}).get(DATASETS)
    detail(reply, 401)
    assert reply["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("body", "content_type", "status", "cause"),
    [
        (b'{"name": "d",\n}', JSON, 400, "line 2"),
        (b'{"name": "\xff"}', JSON, 400, "not valid JSON"),
        (b'{"name": NaN}', JSON, 400, "not valid JSON"),
        (b"9" * 5000, JSON, 400, "not valid JSON"),
        (b"null", JSON, 400, "No data"),
        (b"", JSON, 400, "name: This field is required"),
        (rb'{"name": "d", "kind": "\ud800"}', JSON, 400, r"\ud800"),
        (rb'{"name": "\u0000", "kind": "text"}', JSON, 400, "name"),
        (b'{"name": "d", "kind": "%s"}' % (b"x" * 10**5), JSON, 400, "not a valid choice"),
        (b"[" * 10**5, JSON, 413, "nested"),
        (b"{", f"{JSON}; charset=hex", 400, "not valid JSON"),
        (b"name=d&kind=text", "application/x-www-form-urlencoded", 415, JSON),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_malformed_body_is_refused_with_its_cause(owner, body, content_type, status, cause):
    reply = owner.http.generic("POST", DATASETS, body, content_type)
    assert cause in detail(reply, status)


def test_a_malformed_upload_is_refused(texts):
    http, path = texts.client.http, f"{DATASETS}{texts.id}/imports/"
    assert "multipart/form-data" in detail(http.post(path, {"file": "x"}), 415)
    detail(http.generic("POST", path, b"x", "multipart/form-data"), 400)
    files = {f"f{n}": SimpleUploadedFile("a", b"") for n in range(101)}
    assert "too many" in detail(http.post(path, files, format="multipart"), 413)


def test_a_browser_needs_its_csrf_token(owner):
    browser = APIClient(enforce_csrf_checks=True)
    browser.force_login(owner.user)
    assert "CSRF" in detail(browser.post(DATASETS, {"name": "d", "kind": "text"}), 403)


def test_an_unknown_host_is_a_json_400(owner):
    assert "FEWLABEL_HOSTS" in detail(owner.http.get(DATASETS, HTTP_HOST="other.test"), 400)


def test_a_fault_on_the_server_is_json_and_shows_no_internals(texts, monkeypatch):
    monkeypatch.setattr("labeling.services.overview.next_step", lambda dataset: 1 / 0)
    texts.client.http.raise_request_exception = False
    reply = texts.client.http.get(f"{DATASETS}{texts.id}/")
    assert detail(reply, 500) == "The fault is on the server, and its log has the details."


def test_a_user_over_the_rate_limit_is_told_how_long_to_wait(owner, settings, monkeypatch):
    now, settings.RATE_LIMIT = 0, 3
    monkeypatch.setattr(throttling, "_calls", Rates("calls", clock=lambda: now))
    assert [owner.http.get(DATASETS).status_code for _ in range(3)] == [200] * 3
    refused = owner.http.post(DATASETS, {"name": "d", "kind": "text"})
    assert "3 calls a minute" in detail(refused, 429)
    assert refused["Retry-After"] == "20"
    Client("other").call("get", "datasets/")
    now = 20 * 10**9
    assert owner.call("get", "datasets/")["results"] == []
    settings.RATE_LIMIT = 0
    owner.call("get", "datasets/")


def test_a_thousand_calls_a_second_never_meet_the_default_limit_but_a_flood_does(settings):
    rates = Rates("calls", clock=iter(range(0, 3 * MINUTE, 10**6)).__next__)
    for _ in range(180_000):
        rates.count("script", settings.RATE_LIMIT)
    with pytest.raises(TooFrequent):
        flood = Rates("calls", clock=lambda: 0)
        for _ in range(settings.RATE_LIMIT + 1):
            flood.count("script", settings.RATE_LIMIT)


@settings(derandomize=True, max_examples=50)
@given(st.sampled_from([1, 2, 5, 6]), st.lists(st.integers(0, 30), max_size=60))
def test_a_rate_is_kept_and_waiting_as_told_is_enough(a_minute, pauses):
    second = 0
    rates = Rates("calls", clock=lambda: second * 10**9)
    for passed, pause in enumerate(pauses, 1):
        second += pause
        try:
            rates.count("key", a_minute)
        except TooFrequent as refusal:
            second += refusal.wait
            rates.count("key", a_minute)
        assert passed <= a_minute * (1 + second / 60) + 1e-9


def send_raw(request):
    """Send it to the real server, and give the first status and the detail that come back."""
    with serving() as address, socket.create_connection(address) as line:
        line.sendall(request.encode())
        assert line.recv(12, socket.MSG_PEEK | socket.MSG_WAITALL) != b"HTTP/1.1 100"
        with HTTPResponse(line) as reply:
            reply.begin()
            assert reply.headers["Content-Type"] == JSON
            return reply.status, json.load(reply)["detail"]


@pytest.mark.parametrize("expect", ["", "Expect: 100-continue\r\n"])
def test_the_server_refuses_a_huge_body_in_json_before_it_is_sent(expect):
    size = f"Content-Length: {2 * limits.FILE_BYTES}\r\n"
    status, said = send_raw(f"POST {DATASETS} HTTP/1.1\r\n{size}{expect}\r\n")
    assert status == 413 and "A file may have 2 GB" in said


def test_the_server_refuses_malformed_http_in_json():
    status, said = send_raw(f"POST {DATASETS} HTTP/1.1\r\nContent-Length: many\r\n\r\n")
    assert status == 400 and "Content-Length" in said


@pytest.mark.parametrize("charset", ["=hex", "=idna", "*=nonsense''%41"])
def test_a_charset_that_is_none_does_not_break_the_server(charset):
    headers = f"Host: localhost\r\nContent-Type: {JSON}; charset{charset}\r\n"
    assert send_raw(f"GET {DATASETS}?name=%61 HTTP/1.1\r\n{headers}\r\n")[0] == 401
