"""Posting to an address that a user chose, without opening the server's own network to them."""

import socket
import ssl
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from http.client import HTTPConnection, HTTPException
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import SplitResult, urlsplit

from django.conf import settings

from labeling.errors import BadInput

SECONDS = 10.0
URL_CHARACTERS = 2_000
PRIVATE = (
    "This address is not on the public internet. "
    "An operator can allow its network in FEWLABEL_WEBHOOK_NETWORKS."
)

_PORTS = {"http": 80, "https": 443}
_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Tunnels to any IPv4 address, and ranges that Python takes for public though they serve the host.
_NOT_PUBLIC = [ip_network(each) for each in ("2002::/16", "192.0.0.0/24", "168.63.129.16/32")]


class Unreachable(Exception):
    """No reply came. The message is for the user, and holds nothing that the other side sent."""


def is_allowed(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address) and (address.ipv4_mapped or address in _NAT64):
        address = IPv4Address(address.packed[-4:])
    if any(address in network for network in settings.WEBHOOK_NETWORKS):
        return True
    if address.is_multicast or any(address in network for network in _NOT_PUBLIC):
        return False
    return address.is_global and (address.version == 4 or address in _UNICAST)


def check_url(url: str) -> None:
    """Refuse what can be told without a lookup. `post` checks again where a name leads."""
    if len(url) > URL_CHARACTERS:
        raise BadInput(f"The URL is over {URL_CHARACTERS:,} characters.")
    if not all("!" <= character <= "~" for character in url):
        raise BadInput("The URL must be ASCII without spaces. Percent-encode other characters.")
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").encode("idna").decode().rstrip(".")
        usable = parts.scheme in _PORTS and host and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise BadInput("The URL must be like https://example.com/path.")
    if parts.username is not None:
        raise BadInput("The URL may hold no user name or password. Check the signature instead.")
    try:
        local = host.rpartition(".")[2] == "localhost"
        addresses = [ip_address(each) for each in (["127.0.0.1", "::1"] if local else [host])]
    except ValueError:
        return
    if not any(map(is_allowed, addresses)):
        raise BadInput(PRIVATE)


def post(url: str, body: bytes, headers: Mapping[str, str]) -> int:
    """The reply's status. Its body is never read, no redirect is followed, and no proxy is used."""
    parts = urlsplit(url)
    target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    deadline = time.monotonic() + SECONDS
    try:
        with ExitStack() as stack:
            line = stack.enter_context(_connect(parts, deadline))
            stack.enter_context(_cut_off(line, deadline))
            if parts.scheme == "https":
                line = stack.enter_context(_tls().wrap_socket(line, server_hostname=parts.hostname))
            connection = HTTPConnection("")
            connection.sock = line
            connection.request("POST", target, body, {"Host": parts.netloc, **headers})
            status = stack.enter_context(connection.getresponse()).status
            _time_left(deadline)  # Headers that were cut off look complete.
            return status
    except (OSError, HTTPException) as error:
        late = isinstance(error, TimeoutError) or time.monotonic() >= deadline
        reason = f"No reply came within {SECONDS:g} seconds." if late else _explain(error)
        raise Unreachable(reason) from error


def _connect(parts: SplitResult, deadline: float) -> socket.socket:
    """Connect to the very address that was checked, as a second lookup might give another."""
    port = parts.port or _PORTS[parts.scheme]
    found = socket.getaddrinfo(parts.hostname, port, type=socket.SOCK_STREAM)
    allowed = [(family, at) for family, *_, at in found if is_allowed(ip_address(at[0]))]
    failure: Exception = Unreachable(PRIVATE)
    for tried, (family, address) in enumerate(allowed):
        try:
            with ExitStack() as on_failure:
                line = on_failure.enter_context(socket.socket(family))
                line.settimeout(_time_left(deadline) / min(len(allowed) - tried, 3))
                line.connect(address)
                line.settimeout(SECONDS)
                on_failure.pop_all()
                return line
        except OSError as error:
            failure = error
    raise failure


def _time_left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left


@contextmanager
def _cut_off(line: socket.socket, deadline: float) -> Iterator[None]:
    """A socket's timeout is for each read, so it never ends a reply that trickles in."""
    with line.dup() as handle:  # TLS takes over the original.

        def cut() -> None:
            with suppress(OSError):
                handle.shutdown(socket.SHUT_RDWR)

        timer = threading.Timer(_time_left(deadline), cut)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


@cache
def _tls() -> ssl.SSLContext:
    return ssl.create_default_context()


def _explain(error: Exception) -> str:
    if isinstance(error, socket.gaierror):
        return "The host's name was not found."
    if isinstance(error, ssl.SSLCertVerificationError):
        return f"Its certificate is not trusted: {error.verify_message}"
    if isinstance(error, OSError):
        return f"The connection failed: {error.strerror or 'it was closed without a reply'}."
    return "The reply is not HTTP, or its headers are too long."
