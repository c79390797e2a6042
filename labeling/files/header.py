"""Finds the separator and the header row at the start of a CSV file or worksheet."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from labeling.errors import BadInput
from labeling.files.names import ID, LABEL, SOURCE, TEXT, has_export_columns

# The rarer a character is in ordinary text, the less likely it splits rows evenly by chance.
SEPARATORS = "\t;|,"
# No decoded text holds this character, so each line of a one-column file stays whole.
NO_SEPARATOR = "\ud800"
TITLE_ROWS = 30

_NUMBER = re.compile(r"\s*[+-]?\d+([.,]\d+)?\s*")
_FIGURES = re.compile(r"\W*\d[\W\d]*")
_NOTE = re.compile(r"^#|:|\b\d")


@dataclass(frozen=True)
class Record:
    line: int
    cells: list[str]
    after_gap: bool = False

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def width(self) -> int:
        """The number of cells up to the last filled one."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1].strip()), 0)

    @property
    def has_known_name(self) -> bool:
        return any(cell.strip('"').lower() in (ID, TEXT, LABEL, SOURCE) for cell in self.filled)

    @property
    def has_number(self) -> bool:
        return any(map(_NUMBER.fullmatch, self.cells))

    @property
    def is_note(self) -> bool:
        return len(self.filled) == 1 or bool(_NOTE.search(" ".join(self.filled)))

    @property
    def is_spaced(self) -> bool:
        """Whether a space follows every separator."""
        return self.width > 1 and all(cell[:1] == " " for cell in self.cells[1 : self.width])

    def fits(self, rows: list["Record"]) -> bool:
        width = self.width
        return sum(row.width <= width <= len(row.cells) for row in rows) > len(rows) / 2


@dataclass(frozen=True)
class Header:
    separator: str
    record: Record
    first_rows: list[Record]
    titles: list[Record]


def find_header(lines: list[str]) -> Header:
    declared = re.fullmatch(r'"?sep=([^"\r\n])"?[,;\t ]*\s*', lines[0], re.IGNORECASE)
    if declared:
        lines = ["\n", *lines[1:]]
    readings = [_read_with(each, lines) for each in (declared[1] if declared else SEPARATORS)]
    if not all(readings):
        raise BadInput("The file has no header and no rows that can be read.")
    header = max(filter(None, readings), key=_plausibility)
    if len(header.record.cells) == 1:
        return replace(header, separator=NO_SEPARATOR)
    return header


def _read_with(separator: str, lines: list[str]) -> Header | None:
    def numbered() -> Iterator[tuple[int, list[str]]]:
        reader, line = csv.reader(lines, delimiter=separator), 1
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1

    return header_among(numbered(), separator)


def header_among(rows: Iterable[tuple[int, list[str]]], separator: str = "") -> Header | None:
    records: list[Record] = []
    after_gap = False
    for line, cells in rows:
        record = Record(line, cells, after_gap)
        after_gap = not record.width
        if record.width:
            records.append(record)
    if not records:
        return None
    index = 0
    is_pair = records[0].width == 2 and records[0].has_number  # Such as "ID,4711".
    if is_pair or not records[0].has_known_name:
        later = range(1, min(len(records), TITLE_ROWS + 1))
        index = next((n for n in later if _follows_titles(records, n)), 0)
    return Header(separator, records[index], records[index + 1 :], records[:index])


def _follows_titles(records: list[Record], index: int) -> bool:
    """Whether this row is the header, and everything above it a title or a note."""
    above, row, below = records[:index], records[index], records[index + 1 :]
    notes = all(record.is_note for record in above)
    named = row.has_known_name and not row.has_number
    if named and notes and (row.after_gap or row.width > 1):
        return True
    if any(record.width >= row.width for record in above) or not row.fits(below):
        return False
    if row.has_number:
        return row.width > 2 and all(len(record.filled) == 1 for record in above)
    # Spaces after the commas suggest a sentence under the header of a one-column file.
    return named or row.after_gap or (notes and not row.is_spaced)


def _plausibility(header: Header) -> tuple[bool, ...]:
    record = header.record
    return (
        has_export_columns(record.cells),
        len(record.cells) > 1 and record.fits(header.first_rows),
        record.has_known_name,
        len(record.cells) > 1,
        not any(mark in cell for cell in record.cells for mark in SEPARATORS),
    )


def repeated_headers(names: list[str]) -> tuple[list[str], ...]:
    """Files that were joined end to end repeat their header, with its byte order mark."""
    return names, ["\ufeff" + names[0], *names[1:]]


def check_names(record: Record, first_rows: list[Record], unit: str) -> None:
    """Refuse a first row that is plainly an item, which would otherwise be lost."""
    if record.has_known_name or has_export_columns(record.cells):
        return
    names = record.filled
    numbers = [float(name.replace(",", ".")) for name in names if _NUMBER.fullmatch(name)]
    numbered = len(numbers) > 1 and numbers == sorted(set(numbers))  # Positions, years...
    rows = [row.cells for row in first_rows if row.cells not in repeated_headers(record.cells)]
    has_sentence = any(len(name.split()) > 3 and not name.endswith("?") for name in names)
    below = {
        name: [cell for cells in rows for cell in cells[place : place + 1] if cell.strip()]
        for place, name in enumerate(record.cells)
        if name.strip() and not _NUMBER.fullmatch(name)
    }
    recurs = any(cells.count(name) > 1 for name, cells in below.items())
    # A column of ticks may well hold nothing but its own name.
    has_class = any(
        len(rows) / 10 < cells.count(name) < len(cells) for name, cells in below.items()
    )
    has_number = _NUMBER.fullmatch(names[0]) or any(number % 1 or number < 0 for number in numbers)
    if (has_number and not numbered) or has_class or (has_sentence and (recurs or len(names) == 1)):
        raise BadInput(
            f"{unit} {record.line} looks like an item, not like column names. "
            "Start the file with a header whose names are not also values, such as: id,text,label"
        )


def may_be_an_item(record: Record, first_rows: list[Record]) -> bool:
    """Nothing shows these to be names: none is known, and none is a word above numbers."""
    if record.has_known_name or has_export_columns(record.cells):
        return False
    for place, name in enumerate(record.cells):
        below = [cell for row in first_rows for cell in row.cells[place : place + 1]]
        numbers = sum(bool(_FIGURES.fullmatch(cell)) for cell in below)
        if name.strip() and not _FIGURES.fullmatch(name) and numbers > len(below) / 2:
            return False
    return True
