"""A data set's files, in a folder or on S3: its images, and caches that can be rebuilt.

A failure is an `OSError` either way: `FileNotFoundError` for a missing file, and `ConnectionError`
when S3 refuses or cannot be reached.
"""

import logging
import pickle
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import IO, Any, cast

from django.core.files.storage import default_storage

from labeling.models import Dataset
from labeling.stores.base import Store, T

_CHECKSUM_BYTES = 4
_BLOCK_BYTES = 1024**2
_store = cast(Store, default_storage)


def folder_of(dataset: Dataset) -> str:
    return f"datasets/{dataset.pk}"


def writing(name: str) -> AbstractContextManager[IO[bytes]]:
    """A seekable file that replaces `name` when the block ends, and is gone if it fails."""
    return _store.writing(name)


def keep(files: Mapping[str, bytes]) -> None:
    """Store what cannot be rebuilt. Once this returns, the files outlast a power cut."""
    _store.keep(files)


def content_of(name: str) -> bytes:
    with _store.open(name) as file:
        return bytes(file.read())


def for_each(use: Callable[[str], T], names: Iterable[str]) -> Iterator[T]:
    """As `map`. On S3 a few run at once, on threads, so `use` must not use the database."""
    return _store.for_each(use, names)


def probe() -> None:
    """Fails if the folder takes no file, or the bucket does not answer."""
    _store.probe()


def local_file(name: str) -> Path:
    """A path to read it at. For S3 that is a copy, which lasts as long as this very object."""
    return _store.local_file(name)


def save_cache(name: str, value: object, *, alone: bool = False) -> None:
    """Readers see the old file or the new one. With `alone`, the rest of its folder then goes."""
    with writing(name) as file:
        file.write(bytes(_CHECKSUM_BYTES))
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
        checksum = _checksum(file)
        file.seek(0)
        file.write(checksum)
    folder, _, own = name.rpartition("/")
    for other in names_in(folder) if alone else []:
        if other != own:
            remove(f"{folder}/{other}")


def load_cache(name: str) -> Any:
    """What `save_cache` stored. None if it is missing, damaged, or from other library versions.

    Only workers write these files; nothing a user uploads is ever unpickled.
    """
    try:
        with _store.open(name) as stored:
            if stored.read(_CHECKSUM_BYTES) != _checksum(stored):
                raise ValueError("Its checksum is wrong.")
            stored.seek(_CHECKSUM_BYTES)
            return pickle.load(stored)
    except FileNotFoundError:
        return None
    except (OSError, MemoryError):  # The file may be fine, and rebuilding it would fail too.
        raise
    except Exception as error:
        logging.getLogger(__name__).warning("Rebuilding %s: %r", name, error)
        return None


def names_in(folder: str) -> list[str]:
    try:
        return _store.listdir(folder)[1]
    except FileNotFoundError:
        return []


def walk(folder: str) -> Iterator[str]:
    """The full name of every file under it, at any depth."""
    return _store.walk(folder)


def remove(name: str) -> None:
    _store.delete(name)


def remove_all(folder: str) -> None:
    _store.remove_all(folder)


def _checksum(file: IO[bytes]) -> bytes:
    file.seek(_CHECKSUM_BYTES)
    crc = 0
    while block := file.read(_BLOCK_BYTES):
        crc = zlib.crc32(block, crc)
    return crc.to_bytes(_CHECKSUM_BYTES)
