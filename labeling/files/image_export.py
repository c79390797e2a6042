"""A ZIP archive with a folder for each class and a metadata.csv, written as it is sent."""

import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO
from pathlib import PurePosixPath
from typing import IO, Any, NamedTuple, cast

from labeling.files.archives import BLOCK_BYTES
from labeling.files.image_folder import FILE_NAME, UNLABELLED
from labeling.files.names import unused_name
from labeling.files.pictures import Picture
from labeling.files.values import class_key
from labeling.files.writers import csv_rows

_UNSAFE = re.compile(r"[^\w ,+#&()-]|(?<=^(con|prn|aux|nul))$|(?<=^(com|lpt)\d)$", re.IGNORECASE)


class ImageRow(NamedTuple):
    cells: Sequence[Any]
    name: str
    label: str | None
    picture: Picture


class _Pipe:
    """Having no `seek`, it keeps `zipfile` from going back to what was sent."""

    def __init__(self) -> None:
        self.buffer = BytesIO()

    def write(self, data: bytes) -> int:
        return self.buffer.write(data)

    def flush(self) -> None: ...

    def take(self) -> bytes:
        taken, self.buffer = self.buffer, BytesIO()
        return taken.getvalue()


def write_image_folder(columns: list[str], images: Iterable[ImageRow]) -> Iterator[bytes]:
    pipe, paths = _Pipe(), _Paths()
    header = [unused_name(f"{n}_original", columns) if n == FILE_NAME else n for n in columns]
    with zipfile.ZipFile(cast(IO[bytes], pipe), "w") as archive, tempfile.TemporaryFile() as table:
        table.writelines(csv_rows([[FILE_NAME, *header]]))
        for image in images:
            path = paths.of(image)
            archive.writestr(path, image.picture.content)
            table.writelines(csv_rows([[path, *image.cells]]))
            if pipe.buffer.tell() >= BLOCK_BYTES:
                yield pipe.take()
        table.seek(0)
        with archive.open("metadata.csv", "w", force_zip64=True) as metadata:
            while block := table.read(BLOCK_BYTES):
                metadata.write(block)
                yield pipe.take()
    yield pipe.take()


class _Paths:
    """Names that any file system takes, and that differ even where letter case does not count."""

    def __init__(self) -> None:
        self.folders: dict[str | None, str] = {None: UNLABELLED}
        self.taken = {UNLABELLED}

    def of(self, image: ImageRow) -> str:
        if image.label not in self.folders:
            self.folders[image.label] = self._unused(_safe(image.label or ""))
        stem = _safe(PurePosixPath(image.name).stem)
        return self._unused(f"{self.folders[image.label]}/{stem}") + image.picture.suffix

    def _unused(self, name: str) -> str:
        while class_key(name) in self.taken:
            name += f"-{len(self.taken)}"
        self.taken.add(class_key(name))
        return name


def _safe(name: str) -> str:
    """Nor does it start as a formula or a system's own folder does."""
    return _UNSAFE.sub("_", name[:60].strip()).lstrip("_+- ") or "x"
