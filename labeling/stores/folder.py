"""Files in a folder of this machine."""

import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import FileSystemStorage

from labeling import disk
from labeling.stores.base import Store, T, scratch_path

PARTIAL = "partial"
# A file that is being written grows, so one that has not for this long has lost its writer.
ABANDONED = timedelta(minutes=10)
BLOCK_BYTES = 4096


class FolderStore(FileSystemStorage, Store):
    def __init__(self, location: Path | None = None) -> None:
        super().__init__(location, allow_overwrite=True)

    @contextmanager
    def writing(self, name: str) -> Iterator[IO[bytes]]:
        target = self.local_file(name)
        part = scratch_path(self.local_file(PARTIAL), ABANDONED)
        try:
            with part.open("x+b") as file:
                yield file
            target.parent.mkdir(parents=True, exist_ok=True)
            part.replace(target)
        except BaseException:
            part.unlink(missing_ok=True)
            raise
        # After a power cut, a shortened upload could pass for a whole one.
        if name.startswith("uploads/"):
            self._flush([name])

    def keep(self, files: Mapping[str, bytes]) -> None:
        for name, content in files.items():
            with self.writing(name) as file:
                file.write(content)
        self._flush(files)

    def for_each(self, use: Callable[[str], T], names: Iterable[str]) -> Iterator[T]:
        return map(use, names)

    def probe(self) -> None:
        folder = self.local_file(PARTIAL)
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryFile(dir=folder, buffering=0) as file:
            file.write(bytes(BLOCK_BYTES))

    def local_file(self, name: str) -> Path:
        return Path(self.path(name))

    def walk(self, folder: str) -> Iterator[str]:
        for parent, _, names in os.walk(self.path(folder)):
            inside = Path(parent).relative_to(self.location)
            yield from ((inside / name).as_posix() for name in names)

    def remove_all(self, folder: str) -> None:
        shutil.rmtree(self.path(folder), onerror=_warn)

    def _save(self, name: str, content: File) -> str:
        with self.writing(name) as file:
            file.writelines(content.chunks())
        return name

    def _flush(self, names: Iterable[str]) -> None:
        disk.flush([self.local_file(name) for name in names], Path(self.location).parent)


def _warn(_call: object, path: str, failure: Any) -> None:
    if not isinstance(error := failure[1], FileNotFoundError):
        logging.getLogger(__name__).warning("Could not remove %s: %s", path, error)
