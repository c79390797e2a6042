"""Reading an Excel workbook. A cell keeps its type."""

import math
import re
from collections.abc import Iterator
from datetime import date, time, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.archives import BLOCK_BYTES, Damaged, Zip
from labeling.files.delimited import SAMPLE_LINES
from labeling.files.grid import Grid
from labeling.files.header import header_among
from labeling.files.names import find_column
from labeling.files.table import Row
from labeling.files.values import as_text, listed, quoted

WORKBOOK = "xl/workbook.xml"

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})([0-9]{1,9})"[^<>/]*>')
# An error such as #N/A, or a formula that the program which wrote it did not work out.
# A formula whose result is the empty text has t="str".
_VALUELESS = re.compile(
    rb' t="e"|<c(?![^<>]* t="str")[^<>]*><f[^<>]*>[^<>]*</f>(?:</c>|<v ?/>|<v></v>)'
)


class _Typed(str):
    """A number or truth value, as the text that the search for the header needs."""

    value: Any


class Worksheet(Grid):
    unit = "Row"

    def __init__(self, archive: Zip, wanted: str | None) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

        if _scan(archive):
            self._note(
                "The workbook has errors such as #N/A, or formulas with no stored result. "
                "Such cells are read as empty."
            )
        try:
            with Path(archive.path).open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
            self.sheets = book.sheet_names
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            names = [self._named_sheet(wanted)] if wanted else shown
            loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            filled = (each for each in loaded if each.start)
            sheet = max(filled, key=lambda each: each.height * each.width, default=None)
        except CalamineError as error:
            raise Damaged(f"{quoted(archive.name)} is a damaged workbook: {error}") from None
        self._sheet: Any = sheet
        self._first = 1
        header = header_among(islice(self._records(), SAMPLE_LINES)) if sheet else None
        if sheet is None or header is None:
            raise BadInput(f"{quoted(wanted or archive.name)} is empty.")
        self._first = header.record.line
        self.description = f"Excel, sheet {quoted(sheet.name)}"
        if not wanted and (others := [name for name in self.sheets if name != sheet.name]):
            self._note(f"Only the sheet {quoted(sheet.name)} was read, not {listed(others)}.")
        self._start(header)

    def rows(self) -> Iterator[Row]:
        for row in super().rows():
            row.values = {
                name: cell.value if isinstance(cell, _Typed) else cell
                for name, cell in row.values.items()
            }
            yield row

    def _named_sheet(self, wanted: str) -> str:
        if found := find_column(self.sheets, wanted):
            return found
        raise BadInput(f"There is no sheet {quoted(wanted)}. The sheets are {listed(self.sheets)}.")

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        last = self._sheet.end[0] + 1
        for line, cells in islice(enumerate(self._sheet.iter_rows(), 1), self._first - 1, None):
            self._share = line / last
            yield line, list(map(_cell, cells))

    def _check_length(self, line: int, cells: list[str]) -> None:
        if extra := "".join(cells[self._width :]).strip():
            raise BadInput(
                f"Row {line} has {quoted(extra)} to the right of the last column name. "
                "Give that column a name, or remove it."
            )


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, date | time | timedelta) or not math.isfinite(value):
        return str(value)
    if isinstance(value, float) and value.is_integer() and abs(value) < 10**16:
        value = int(value)
    cell = _Typed(as_text(value))
    cell.value = value
    return cell


def _scan(archive: Zip) -> bool:
    """Refuse a sheet that is too large, and tell whether any cell has lost its value.

    A sheet is loaded as a full rectangle, so one stray cell far out could fill the memory.
    """
    valueless = False
    for member in (name for name in archive.sizes if name.endswith(".xml")):
        columns, rows, rest = {b"A"}, 0, b""
        with archive.open(member) as file:
            while block := file.read(BLOCK_BYTES):
                part, rest = rest + block, block[-200:]
                if cells := _FILLED_CELL.findall(part):
                    letters, numbers = zip(*cells, strict=True)
                    columns.update(letters)
                    rows = max(rows, *map(int, set(numbers)))
                    valueless = valueless or bool(_VALUELESS.search(part))
        last = max(columns, key=lambda letters: (len(letters), letters))
        width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
        if width * rows > limits.SHEET_CELLS:
            raise TooLarge(
                f"A sheet reaches to {last.decode()}{rows}, which is more than "
                f"{limits.SHEET_CELLS:,} cells. Remove stray cells, or save it as CSV."
            )
    return valueless
