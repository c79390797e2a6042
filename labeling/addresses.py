"""The settings that are URLs, checked and taken apart."""

from urllib.parse import SplitResult, urlsplit

from django.core.exceptions import ImproperlyConfigured


def bucket_options(url: str) -> dict[str, str]:
    wanted = "FEWLABEL_S3_URL must look like https://s3.example.org/bucket or .../bucket/folder"
    parts = _split(url, wanted)
    bucket, _, folder = parts.path.strip("/").partition("/")
    if not bucket:
        raise ImproperlyConfigured(f"{wanted}.")
    endpoint = f"{parts.scheme}://{parts.netloc}"
    return {"endpoint_url": endpoint, "bucket_name": bucket, "location": folder}


def public_address(url: str) -> tuple[str, str]:
    """Its origin as a browser sends it, and its host name as `ALLOWED_HOSTS` takes it."""
    wanted = "FEWLABEL_URL must look like https://labels.example.org"
    parts = _split(url, wanted)
    if parts.path.strip("/"):
        raise ImproperlyConfigured(f"{wanted}, without a path.")
    name = str(parts.hostname)
    host = f"[{name}]" if ":" in name else name.encode("idna").decode()
    usual = parts.port in (None, {"http": 80, "https": 443}[parts.scheme])
    return f"{parts.scheme}://{host}" + ("" if usual else f":{parts.port}"), host


def _split(url: str, wanted: str) -> SplitResult:
    """The message never repeats the URL, which may hold a password by mistake."""
    try:
        parts = urlsplit(url.strip())
        fine = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        fine = False
    if not fine or parts.username is not None or parts.query or parts.fragment:
        raise ImproperlyConfigured(f"{wanted}, without a user, password or query.")
    return parts
