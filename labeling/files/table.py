"""What every reader gives: column names, and rows that can be streamed any number of times."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from labeling.files.pictures import Picture


@dataclass(frozen=True)
class Hints:
    """What a reader may know besides the file."""

    encoding: str | None = None
    sheet: str | None = None
    classes: Collection[str] = ()
    """The keys of the data set's classes."""


@dataclass(slots=True)
class Annotation:
    """What one person chose in another tool, by column."""

    values: dict[str, Any]
    author: str = ""
    time: datetime | None = None


@dataclass(slots=True)
class Row:
    line: int
    values: dict[str, Any]
    picture: Callable[[], Picture] | None = None
    """Decodes its image, which a preview has no need of."""
    annotations: Sequence[Annotation] | None = None


class Table(ABC):
    columns: list[str]
    description: str
    """Its format in a few words."""
    unit = "Line"
    encoding: str | None = None
    sheets: Sequence[str] = ()
    has_images = False
    label_columns: Sequence[str] = ()
    """Where the format says that the labels are, or may be."""
    classes: Sequence[str] = ()
    """Those that the file declares, whether or not a row has them."""
    _notes: tuple[str, ...] = ()
    _share = 0.0

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """The rows in file order. Raises a refusal at the first one that cannot be imported."""

    @property
    def progress(self) -> float:
        """The share of the file that the latest call of `rows` has read."""
        return self._share

    @property
    def notes(self) -> list[str]:
        """What was left out. Complete once all rows are read."""
        return list(dict.fromkeys(self._notes))

    def _note(self, sentence: str) -> None:
        self._notes += (sentence,)

    def where(self, row: Row) -> str:
        """The row's place, to start a message with."""
        return f"{self.unit} {row.line}"

    def name_of(self, row: Row) -> str:
        return self.where(row)


class Adapted(Table):
    """Another table, read by the rules of the tool that wrote it."""

    def __init__(self, inner: Table, description: str) -> None:
        self.inner, self.description = inner, description
        self.columns, self.unit, self.encoding = inner.columns, inner.unit, inner.encoding
        self.sheets = inner.sheets

    @property
    def notes(self) -> list[str]:
        return self.inner.notes + super().notes

    @property
    def progress(self) -> float:
        return self.inner.progress
