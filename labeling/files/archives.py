"""ZIP files, folders and gzip. A path inside an archive is a name, never a place to write to."""

import os
import tempfile
import unicodedata
import weakref
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.values import check_values, quoted
from labeling.outages import is_outage

BLOCK_BYTES = 1024**2

_DAMAGE: tuple[type[Exception], ...] = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    NotImplementedError,
)
_STRAY = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}


class Damaged(BadInput):
    """A file whose content cannot be made out."""


@contextmanager
def as_damage(message: str, *more: type[Exception]) -> Iterator[None]:
    """Blame the file for errors in reading it, unless the disk or the network failed."""
    errors = _DAMAGE + more
    try:
        yield
    except errors as error:
        if is_outage(error):
            raise
        raise Damaged(message) from None


class Archive(ABC):
    name: str
    sizes: dict[str, int]
    """The bytes of each file, by its path. Hidden and system files are not among them."""

    @abstractmethod
    def open(self, member: str) -> AbstractContextManager[IO[bytes]]: ...

    def read(self, member: str) -> bytes:
        with self.open(member) as file:
            return file.read(self.sizes[member] + 1)

    def _check_count(self, count: int) -> None:
        if count > limits.ARCHIVE_FILES:
            raise TooLarge(
                f"{quoted(self.name)} has more than {limits.ARCHIVE_FILES:,} files. "
                "Import it in parts."
            )


class Zip(Archive):
    def __init__(self, path: os.PathLike[str], name: str) -> None:
        self.path, self.name = path, name
        with as_damage(f"{quoted(name)} is a damaged or incomplete ZIP archive.", ValueError):
            try:  # macOS writes names in UTF-8 without saying so.
                self._zip = zipfile.ZipFile(path, metadata_encoding="utf-8")
            except UnicodeDecodeError:
                self._zip = zipfile.ZipFile(path)
        self._check_count(len(self._zip.infolist()))
        self._entries: dict[str, zipfile.ZipInfo] = {}
        for entry in self._zip.infolist():
            self._list(entry)
        self.sizes = {member: entry.file_size for member, entry in self._entries.items()}
        # An entry is never read beyond the size that it declares.
        check_unpacked(sum(self.sizes.values()), name, packed=Path(path).stat().st_size)

    @contextmanager
    def open(self, member: str) -> Iterator[IO[bytes]]:
        fault = f"{quoted(member)} is damaged inside the archive."
        with as_damage(fault, UnicodeDecodeError), self._zip.open(self._entries[member]) as file:
            yield file

    def _list(self, entry: zipfile.ZipInfo) -> None:
        member = clean_path(entry.filename)
        parts, where = member.split("/"), f"{quoted(self.name)}: {quoted(entry.filename)}"
        if ".." in parts:
            raise BadInput(f"{where} leads out of the archive. Pack the folder again.")
        if entry.filename.endswith(("/", "\\")) or not member or any(map(_is_stray, parts)):
            return
        if entry.flag_bits & 1:
            raise BadInput(f"{where} is encrypted. Pack it again without a password.")
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput(f"{where} has an unusual compression. Pack it again with Deflate.")
        if self._entries.setdefault(member, entry) is not entry:
            raise BadInput(f"{where} is there twice. Pack the folder again.")


class Folder(Archive):
    """Its paths start with its own name, as they do in a ZIP archive of it."""

    def __init__(self, root: Path) -> None:
        self.name = root.resolve().name.lstrip(".") or "folder"
        self._paths: dict[str, Path] = {}
        self._walk(root, self.name, above=())
        self.sizes = {member: path.stat().st_size for member, path in self._paths.items()}

    def open(self, member: str) -> AbstractContextManager[IO[bytes]]:
        return self._paths[member].open("rb")

    def pack(self, target: IO[bytes]) -> None:
        with zipfile.ZipFile(target, "w", strict_timestamps=False) as archive:
            for member, path in self._paths.items():
                archive.write(path, member)

    def _walk(self, folder: Path, prefix: str, above: tuple[Path, ...]) -> None:
        if (real := folder.resolve()) in above:  # A link to a folder that holds it.
            return
        for path in sorted(folder.iterdir()):
            if _is_stray(path.name):
                continue
            member = clean_path(f"{prefix}/{path.name}")
            check_values({"file name": member}, quoted(member))
            if path.is_dir():
                self._walk(path, member, (*above, real))
            elif path.is_file():
                self._paths[member] = path
                self._check_count(len(self._paths))


class LoneFile(Archive):
    def __init__(self, path: os.PathLike[str], name: str) -> None:
        self.path, self.name = path, name
        self.sizes = {name: Path(path).stat().st_size}

    def open(self, member: str) -> AbstractContextManager[IO[bytes]]:
        return Path(self.path).open("rb")


class Unpacked(os.PathLike[str]):
    """A temporary copy of a stream, which lasts as long as this object."""

    def __init__(self, stream: IO[bytes], name: str) -> None:
        handle, self._path = tempfile.mkstemp(prefix="fewlabel-")
        weakref.finalize(self, Path(self._path).unlink, missing_ok=True)
        with os.fdopen(handle, "wb") as copy:
            while block := stream.read(BLOCK_BYTES):
                copy.write(block)
                check_unpacked(copy.tell(), name)

    def __fspath__(self) -> str:
        return self._path


def check_unpacked(size: int, name: str, packed: int = 0) -> None:
    if size > max(limits.UNPACKED_BYTES, 2 * packed):
        raise TooLarge(
            f"{quoted(name)} unpacks to more than the limit of {limits.UNPACKED_BYTES:,} bytes. "
            "Import it in parts."
        )


def clean_path(path: str) -> str:
    """One spelling for the paths of Windows, macOS and Linux."""
    parts = unicodedata.normalize("NFC", path).replace("\\", "/").split("/")
    return "/".join(part for part in parts if part not in ("", "."))


def _is_stray(name: str) -> bool:
    return name.startswith(".") or name.lower() in _STRAY
