"""What Fewlabel needs of a storage beyond Django's own calls."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import timedelta
from pathlib import Path
from typing import IO, TypeVar
from uuid import uuid4

from django.core.files.storage import Storage

T = TypeVar("T")


class Store(Storage, ABC):
    @abstractmethod
    def writing(self, name: str) -> AbstractContextManager[IO[bytes]]: ...

    @abstractmethod
    def keep(self, files: Mapping[str, bytes]) -> None: ...

    @abstractmethod
    def for_each(self, use: Callable[[str], T], names: Iterable[str]) -> Iterator[T]: ...

    @abstractmethod
    def probe(self) -> None: ...

    @abstractmethod
    def local_file(self, name: str) -> Path: ...

    @abstractmethod
    def walk(self, folder: str) -> Iterator[str]: ...

    @abstractmethod
    def remove_all(self, folder: str) -> None: ...


def scratch_path(folder: Path, life: timedelta) -> Path:
    """A new name in `folder`. Files that killed processes left there go once `life` is over."""
    folder.mkdir(parents=True, exist_ok=True)
    for other in folder.iterdir():
        with suppress(FileNotFoundError):
            if time.time() - other.stat().st_mtime > life.total_seconds():
                other.unlink()
    return folder / f"{uuid4().hex}.part"
