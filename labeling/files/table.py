"""What every reader gives: column names, and rows that can be streamed any number of times."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TextIO

from labeling.files.source import Source


@dataclass(slots=True)
class Row:
    line: int
    values: dict[str, Any]


class Table(ABC):
    columns: list[str]
    newline: str | None = ""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._file: TextIO | None = None
        self._finished = False

    def rows(self) -> Iterator[Row]:
        """The rows in file order. Raises a refusal at the first one that cannot be imported."""
        self._finished = False
        with self.source.open(self.newline) as self._file:
            yield from self._read(self._file)
        self._finished = True

    @property
    def progress(self) -> float:
        """The share of the file that the latest call of `rows` has read."""
        if self._file is None or self._file.closed:
            return float(self._finished)
        return self._file.buffer.tell() / self.source.size

    @abstractmethod
    def _read(self, file: TextIO) -> Iterator[Row]: ...
