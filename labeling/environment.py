"""Reading settings from the environment. A wrong one is refused by its name."""

import os
from collections.abc import Callable
from ipaddress import IPv4Network, IPv6Network, ip_network
from typing import Any, TypeVar
from urllib.parse import SplitResult, urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured

T = TypeVar("T")


def setting(name: str, parse: Callable[[str], T], default: str = "") -> T:
    """An empty value is the same as none."""
    try:
        return parse(os.environ.get(name, "").strip() or default)
    except ValueError as error:
        raise ImproperlyConfigured(f"{name} is not usable: {error}") from None


def text_of(name: str) -> str:
    return setting(name, str)


def yes_or_no(text: str) -> bool:
    yes, no = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
    return one_of(*yes, *no)(text) in yes


def words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def one_of(*choices: str) -> Callable[[str], str]:
    def choose(text: str) -> str:
        if text and text.lower() not in choices:
            raise ValueError(f"choose from {', '.join(choices)}.")
        return text.lower()

    return choose


def networks(text: str) -> list[IPv4Network | IPv6Network]:
    return [ip_network(each, strict=False) for each in words(text)]


def database(url: str) -> dict[str, Any]:
    if url.partition("://")[0] not in ("postgres", "postgresql", "sqlite"):
        raise ValueError("it must look like postgres://user:password@host/name.")
    return environ.Env.db_url_config(url)


def redis_address(url: str) -> str:
    """Celery would take any other for the address of another kind of broker."""
    if url and url.partition("://")[0] not in ("redis", "rediss"):
        raise ValueError("it must look like redis://:password@host.")
    return url


def bucket_options(url: str) -> dict[str, str]:
    parts = _split(url, "https://s3.example.org/bucket/folder")
    bucket, _, folder = parts.path.strip("/").partition("/")
    if not bucket:
        raise ValueError("its path must name a bucket.")
    endpoint = f"{parts.scheme}://{parts.netloc}"
    return {"endpoint_url": endpoint, "bucket_name": bucket, "location": folder}


def public_address(url: str) -> tuple[str, str]:
    """Its origin as a browser sends it, and its host name as `ALLOWED_HOSTS` takes it."""
    parts = _split(url, "https://labels.example.org")
    if parts.path.strip("/"):
        raise ValueError("Fewlabel needs a host name of its own, without a path.")
    name = str(parts.hostname)
    host = f"[{name}]" if ":" in name else name.encode("idna").decode()
    usual = parts.port in (None, {"http": 80, "https": 443}[parts.scheme])
    return f"{parts.scheme}://{host}" + ("" if usual else f":{parts.port}"), host


def _split(url: str, example: str) -> SplitResult:
    """The message never repeats the URL, which may hold a password by mistake."""
    try:
        parts = urlsplit(url)
        fine = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        fine = False
    if not fine or parts.username is not None or parts.query or parts.fragment:
        raise ValueError(f"it must look like {example}, without a user, password or query.")
    return parts
