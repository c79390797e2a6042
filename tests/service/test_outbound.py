import ssl
import subprocess
from ipaddress import IPv4Address, ip_address, ip_network

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labeling import outbound
from labeling.errors import BadInput
from tests.programs import find_program
from tests.service.receiver import HOST, receiver_fixture  # noqa: F401

NOT_PUBLIC = [
    *("0.0.0.0", "10.1.2.3", "100.64.0.1", "127.8.8.8", "168.63.129.16"),
    *("169.254.0.7", "172.16.0.1", "192.0.0.200", "192.168.1.1", "198.18.0.1"),
    *("224.0.1.1", "255.255.255.255", "::", "::1", "::a01:203"),
    *("::ffff:10.1.2.3", "64:ff9b::a01:203", "64:ff9b:1::1", "2001::1", "2002:a01:203::"),
    *("fc00::1", "fe80::1", "fe80::1%eth0", "fec0::1", "ff0e::1"),
]


def test_only_public_addresses_are_allowed():
    assert not [each for each in NOT_PUBLIC if outbound.is_allowed(ip_address(each))]
    for public in ["11.0.0.1", "172.32.0.1", "2a00::1", "::ffff:11.0.0.1", "64:ff9b::b00:1"]:
        assert outbound.is_allowed(ip_address(public))


@settings(derandomize=True, max_examples=100)
@given(st.ip_addresses(v=4))
def test_an_ipv4_address_gains_nothing_by_an_ipv6_spelling(address: IPv4Address):
    for prefix in ("::ffff:", "64:ff9b::"):
        assert outbound.is_allowed(ip_address(f"{prefix}{address}")) == outbound.is_allowed(address)
    assert not outbound.is_allowed(ip_address(f"::{address}"))


def test_the_operator_allows_one_network_and_no_other(settings):
    settings.WEBHOOK_NETWORKS = [ip_network("10.1.0.0/16")]
    allowed = [each for each in NOT_PUBLIC if outbound.is_allowed(ip_address(each))]
    assert allowed == ["10.1.2.3", "::ffff:10.1.2.3", "64:ff9b::a01:203"]


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("example.test/hook", "like https"),
        ("file:///hook", "like https"),
        ("https://", "like https"),
        ("https://[nonsense/", "like https"),
        ("https://example.test:99999/", "like https"),
        ("https://example..test/", "like https"),
        ("https://me:secret@example.test/", "no user name"),
        ("https://example.test/a\r\nX: y", "ASCII"),
        ("https://example.test/" + "a" * 2000, "over 2,000"),
        ("http://10.1.2.3/", "FEWLABEL_WEBHOOK_NETWORKS"),
        ("http://[::1]:8000/", "FEWLABEL_WEBHOOK_NETWORKS"),
        ("http://LocalHost./", "FEWLABEL_WEBHOOK_NETWORKS"),
    ],
)
def test_a_url_that_cannot_work_is_refused_without_a_lookup(receiver, url, cause, settings):
    settings.WEBHOOK_NETWORKS = []
    with pytest.raises(BadInput, match=cause):
        outbound.check_url(url)
    outbound.check_url("https://example.test:8443/a?b=c")
    assert not receiver.lookups


def test_a_name_that_leads_to_a_private_address_is_never_connected_to(receiver, settings):
    settings.WEBHOOK_NETWORKS = []
    with pytest.raises(outbound.Unreachable, match="not on the public internet"):
        outbound.post(receiver.url, b"{}", {})
    assert not receiver.connections


def test_a_name_is_looked_up_once_so_it_cannot_change_after_the_check(receiver):
    assert outbound.post(receiver.url, b"{}", {}) == 204
    assert receiver.lookups == [HOST]
    (request,) = receiver.got
    assert request.path == "/hook?key=1"
    assert request.headers.get_all("Host") == [f"{HOST}:{receiver.server_port}"]


def test_an_unknown_name_is_said_to_be_so(receiver):
    with pytest.raises(outbound.Unreachable, match="not found"):
        outbound.post("http://unknown.test/", b"{}", {})


def test_a_redirect_is_not_followed(receiver):
    receiver.reply = lambda request: request.send(307, Location=receiver.url)
    assert outbound.post(receiver.url, b"{}", {}) == 307
    assert len(receiver.connections) == 1


def forever(receiver, start, again, pause=0.0):
    def reply(request):
        request.wfile.write(start)
        while not receiver.released.wait(pause):
            request.wfile.write(again)

    receiver.reply = reply


def test_an_endless_body_is_not_read(receiver):
    forever(receiver, b"HTTP/1.1 200 OK\r\n\r\n", b"x" * 1000)
    assert outbound.post(receiver.url, b"{}", {}) == 200


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX: ", b"SECRET banner\r\n"])
def test_a_reply_that_is_not_usable_is_not_quoted(receiver, start):
    forever(receiver, start, b"SECRET" * 1000)
    with pytest.raises(outbound.Unreachable, match=r"^The reply is not HTTP, or its \D+long\.$"):
        outbound.post(receiver.url, b"{}", {})


@pytest.mark.parametrize(("start", "again"), [(b"", b""), (b"HTTP/1.1 200 OK\r\nX: ", b"x")])
def test_a_silent_or_trickling_receiver_is_cut_off(receiver, monkeypatch, start, again):
    monkeypatch.setattr(outbound, "SECONDS", 0.2)
    forever(receiver, start, again, pause=0.02)
    with pytest.raises(outbound.Unreachable, match="No reply came within"):
        outbound.post(receiver.url, b"{}", {})


def test_https_needs_a_trusted_certificate_for_the_urls_name(receiver, tmp_path, monkeypatch):
    key, certificate = tmp_path / "key", tmp_path / "certificate"
    recipe = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=test"
    names = ["-addext", f"subjectAltName=DNS:{HOST}", "-keyout", key, "-out", certificate]
    subprocess.run([find_program("openssl"), *recipe.split(), *names], check=True)
    serving = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    serving.load_cert_chain(certificate, key)
    receiver.finish_request = lambda line, at: receiver.RequestHandlerClass(
        serving.wrap_socket(line, server_side=True), at, receiver
    )
    url = receiver.url.replace("http", "https")
    with pytest.raises(outbound.Unreachable, match=r"not trusted: self.signed"):
        outbound.post(url, b"{}", {})
    monkeypatch.setattr(outbound, "_tls", lambda: ssl.create_default_context(cafile=certificate))
    with pytest.raises(outbound.Unreachable, match="not trusted: Hostname mismatch"):
        outbound.post(url.replace(HOST, "other.test"), b"{}", {})
    assert outbound.post(url, b"{}", {}) == 204
    assert len(receiver.got) == 1
