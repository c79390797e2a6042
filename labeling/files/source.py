"""A user's file as a stream of text."""

import codecs
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TextIO

from labeling.errors import BadInput, UnclearEncoding
from labeling.files.encodings import encoding_of
from labeling.files.values import quoted

START_CHARACTERS = 4096

# Undecodable bytes become a lone surrogate, which the check of values refuses with its line.
codecs.register_error("fewlabel.mark", lambda error: ("\udfff", error.end))


class Source:
    def __init__(self, path: PathLike[str], name: str, encoding: str | None) -> None:
        self.path = path
        self.size = Path(path).stat().st_size
        self._file: TextIO | None = None
        self.encoding = encoding_of(Path(path), name, encoding)
        with self.open() as text:
            self.start = text.read(START_CHARACTERS)
        if not self.start.strip() and len(self.start) < START_CHARACTERS:
            raise BadInput(f"{quoted(name)} is empty.")
        if self.start.count("\x00") > max(3, len(self.start) / 20):
            raise UnclearEncoding(
                f"{quoted(name)} is full of NUL characters: it is a binary file, or UTF-16 "
                "without a byte order mark. State the encoding, or save the file as UTF-8."
            )

    @contextmanager
    def open(self, newline: str | None = "") -> Iterator[TextIO]:
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        self._finished = False
        with Path(self.path).open(
            encoding=encoding, errors="fewlabel.mark", newline=newline
        ) as file:
            self._file = file
            yield file
        self._finished = True

    @property
    def progress(self) -> float:
        """The share that was read since the latest `open`."""
        if self._file is None or self._file.closed:
            return float(self._finished)
        return self._file.buffer.tell() / self.size
