"""Files in an S3 bucket. They get no ACL and no URL: only Fewlabel hands them out."""

import os
import shutil
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import timedelta
from functools import wraps
from itertools import islice
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Any

from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError
from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from storages.backends.s3 import S3Storage

from labeling.stores.base import Store, T, scratch_path

IN_MEMORY = 8 * 1024**2
# The most that S3 takes in one request. An upload in parts would leave them behind if killed.
ONE_REQUEST = 5 * 1000**3
COPY_LIFE = timedelta(days=1)
REQUESTS_AT_ONCE = 16


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        if isinstance(error, ClientError) and error.response["Error"].get("Code") == "NoSuchKey":
            raise FileNotFoundError(str(error)) from error
        raise ConnectionError(f"The S3 storage failed: {error}") from error


def _plain(method: Callable[..., Any]) -> Any:
    """The same method, failing with an `OSError` as a folder's would."""
    return wraps(method)(_as_os_errors()(method))


class _Copy(type(Path())):  # type: ignore[misc]
    """Unlike a plain path, it can have a finalizer."""


class BucketStore(S3Storage, Store):
    def __init__(self, **options: Any) -> None:
        # Without keys, boto would ask a cloud's metadata address for some.
        os.environ.setdefault("AWS_EC2_METADATA_DISABLED", "true")
        config = Config(
            s3={"addressing_style": "path"},
            signature_version="s3v4",
            connect_timeout=3,
            retries={"mode": "standard"},
            max_pool_connections=2 * REQUESTS_AT_ONCE,
            # Many S3-compatible servers refuse the trailing checksums that boto adds by default.
            request_checksum_calculation="when_required",
        )
        transfer = TransferConfig(multipart_threshold=ONE_REQUEST, use_threads=False)
        super().__init__(client_config=config, transfer_config=transfer, **options)

    _save = _plain(S3Storage._save)
    delete = _plain(S3Storage.delete)
    exists = _plain(S3Storage.exists)
    get_modified_time = _plain(S3Storage.get_modified_time)
    listdir = _plain(S3Storage.listdir)
    size = _plain(S3Storage.size)

    def url(self, *args: Any, **options: Any) -> str:
        raise NotImplementedError("Files are served only through Fewlabel's access checks.")

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        with TemporaryFile() as file:
            yield file
            self.save(name, file)

    def keep(self, files: Mapping[str, bytes]) -> None:
        list(self.for_each(lambda name: self.save(name, ContentFile(files[name])), files))

    def for_each(self, use: Callable[[str], T], names: Iterable[str]) -> Iterator[T]:
        _ = self.bucket  # Else each thread would make a client of its own.
        waiting = iter(names)
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as threads:
            while some := list(islice(waiting, REQUESTS_AT_ONCE)):
                yield from threads.map(use, some)

    @_as_os_errors()
    def probe(self) -> None:
        """Only reads, since anyone may ask, and a bucket may keep every version of an object."""
        list(self._objects_in("probe").limit(1))

    def local_file(self, name: str) -> Path:
        copy = _Copy(scratch_path(settings.HOME / "copies", COPY_LIFE))
        weakref.finalize(copy, Path(copy).unlink, missing_ok=True)
        with copy.open("xb") as file:
            self._download(name, file)
        return copy

    def walk(self, folder: str) -> Iterator[str]:
        with _as_os_errors():
            for each in self._objects_in(folder):
                yield each.key.removeprefix(self.location).lstrip("/")

    @_as_os_errors()
    def remove_all(self, folder: str) -> None:
        for reply in self._objects_in(folder).delete():
            for refused in reply.get("Errors", []):
                raise ConnectionError(f"The S3 storage kept {refused['Key']}: {refused['Code']}")

    def _objects_in(self, folder: str) -> Any:
        return self.bucket.objects.filter(Prefix=self._normalize_name(f"{folder}/"))

    def _open(self, name: str, mode: str = "rb") -> File:
        if mode != "rb":
            raise ValueError("Write with `labeling.storage.writing`.")
        file = SpooledTemporaryFile(IN_MEMORY)  # noqa: SIM115
        self._download(name, file)
        file.seek(0)
        return File(file, name)

    @_as_os_errors()
    def _download(self, name: str, file: IO[bytes]) -> None:
        """In one request, so that a file which is being replaced is the old one or the new."""
        with closing(self.bucket.Object(self._normalize_name(name)).get()["Body"]) as body:
            shutil.copyfileobj(body, file, 1024**2)
