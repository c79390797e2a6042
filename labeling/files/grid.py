"""Rows of cells under a header, as in a CSV file or a worksheet."""

import re
from abc import abstractmethod
from collections.abc import Iterator
from itertools import compress, filterfalse, islice

from labeling.errors import BadInput
from labeling.files.formulas import unguard
from labeling.files.header import Record
from labeling.files.names import ID, LABEL, TEXT, find_column, has_export_columns, unused_name
from labeling.files.table import Row, Table
from labeling.files.values import check_column_count, check_values, is_storable, listed, quoted
from sslcore.features.columns import is_missing

_TOTAL = re.compile(
    r"(grand |sub-?)?totals?|total (g[ée]n[ée]ral|geral)|totale|totaal|sum|suma|summa|somme|"
    r"(gesamt)?summe|gesamt(ergebnis)?|итого|всего|合計|合计|总计|합계",
    re.IGNORECASE,
)
_AMOUNT = re.compile(r"(\w{1,3}\W+)?\W*\d[\W\d]*\w{0,3}|-")
_NUMBER = re.compile(r"\s*[-+]?\d[\d., ]*")
_UNIT = re.compile(r"[(\[].{1,20}[)\]]|[^\d\s]{1,5}")


class Grid(Table):
    _guards_formulas = False

    def _start(self) -> None:
        """Read the header. Subclasses call this once `_records` works."""
        line, self._names = next(self._records())
        self._width = Record(line, self._names).width
        where = f"{self.unit} {line}"
        if not self._width:
            raise BadInput(f"{where}: the header names no column.")
        check_column_count(self._width, where)
        self._is_export = has_export_columns(self._names)
        self._guarded = self._guards_formulas and self._is_export
        self._kept = self._used_places()
        self.columns = self._column_names()
        check_values(dict.fromkeys(self.columns, ""), where)

    @abstractmethod
    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """The cells of the header and of each later row, with the line on which they start."""

    @abstractmethod
    def _check_length(self, line: int, cells: list[str]) -> None:
        """Called for a row that is longer or shorter than the header."""

    def rows(self) -> Iterator[Row]:
        rows = self._rows()
        yield from filterfalse(self._is_units, islice(rows, 1))
        if (last := next(rows, None)) is None:
            return
        for row in rows:
            yield last
            last = row
        if not self._is_totals(last):
            yield last

    def _rows(self) -> Iterator[Row]:
        columns, width = self.columns, self._width
        # Files that were joined end to end repeat their header, with its byte order mark.
        marked = ["\ufeff" + self._names[0], *self._names[1:]]
        headers = (self._names, marked) if width > 1 else ()
        for line, cells in islice(self._records(), 1, None):
            text = "".join(cells)
            if not text or text.isspace() or cells in headers:
                continue
            if len(cells) != width:
                self._check_length(line, cells)
            if len(columns) != width:
                cells = list(compress(cells, self._kept))
            if self._guarded and "'" in text:
                cells = list(map(unguard, cells))
            values = dict(zip(columns, cells, strict=False))
            if not is_storable(text):
                check_values(values, f"{self.unit} {line}")
            yield Row(line, values)

    def _is_units(self, first: Row) -> bool:
        """Nothing but signs such as "kg" or "[m/s]", each of them above numbers."""
        filled = {name: cell.strip() for name, cell in first.values.items() if cell.strip()}
        if self._is_export or len(self.columns) < 2 or filled.keys() & self._named():
            return False
        if not all(_UNIT.fullmatch(cell) and not is_missing(cell) for cell in filled.values()):
            return False
        below = [row.values[name] for row in islice(self._rows(), 1, 6) for name in filled]
        if len(below) < 2 * len(filled) or not all(map(_NUMBER.fullmatch, below)):
            return False
        self._note(f"{self.where(first)} ({listed([*filled.values()])}) was left out as units.")
        return True

    def _named(self) -> set[str | None]:
        return {find_column(self.columns, name) for name in (ID, TEXT, LABEL)}

    def _is_totals(self, last: Row) -> bool:
        """A word such as "Total" and then only amounts, with a word and a label of its own."""
        filled = {name: cell.strip() for name, cell in last.values.items() if cell.strip()}
        if self._is_export or len(self.columns) < 2 or not filled:
            return False
        (column, word), *others = filled.items()
        if not _TOTAL.fullmatch(word.rstrip(": ")):
            return False
        if not all(len(cell) < 40 and _AMOUNT.fullmatch(cell) for _, cell in others):
            return False
        telling = [name for name in filled if name in (column, find_column(self.columns, LABEL))]
        earlier = (row.values for row in self._rows() if row.line != last.line)
        if any(values[name].strip() == filled[name] for values in earlier for name in telling):
            return False
        self._note(f"{self.where(last)} ({quoted(word)}) was left out as a row of totals.")
        return True

    def _used_places(self) -> list[bool]:
        """For each place in the header, whether it has a name or any row has a value there."""
        unused = {place for place in range(self._width) if not self._names[place].strip()}
        for _, cells in self._records():
            unused -= {place for place in unused if "".join(cells[place : place + 1]).strip()}
            if not unused:
                break
        return [place not in unused for place in range(self._width)]

    def _column_names(self) -> list[str]:
        typed = [(unguard(name) if self._guarded else name).strip() for name in self._names]
        columns: dict[str, None] = {}
        for place, name in compress(enumerate(typed, 1), self._kept):
            if not name or name in columns:
                name = unused_name(name or f"column_{place}", [*typed, *columns])
            columns[name] = None
        return list(columns)
