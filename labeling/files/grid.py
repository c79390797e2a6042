"""Rows of cells under a header, as in a CSV file or a worksheet."""

from abc import abstractmethod
from collections.abc import Iterator
from itertools import compress, filterfalse, islice

from labeling.errors import BadInput
from labeling.files.formulas import unguard
from labeling.files.header import Header, Record, check_names, may_be_an_item, repeated_headers
from labeling.files.names import has_export_columns, unused_name
from labeling.files.summaries import are_totals, are_units, filled_in, says_total
from labeling.files.table import Row, Table
from labeling.files.values import check_column_count, check_values, is_storable, listed, quoted


class Grid(Table):
    _guards_formulas = False

    def _start(self, header: Header) -> None:
        """Read the header. Subclasses call this once `_records` works."""
        check_names(header.record, header.first_rows, self.unit)
        if titles := [" ".join(record.filled) for record in header.titles]:
            self._note(f"Titles above the header were left out: {listed(titles, 3)}.")
        if may_be_an_item(header.record, header.first_rows):
            names = f"{self.unit} {header.record.line} ({listed(header.record.filled, 3)})"
            self._note(f"{names} was read as the names of the columns, not as an item.")
        line, self._names = next(self._records())
        self._width = Record(line, self._names).width
        where = f"{self.unit} {line}"
        if not self._width:
            raise BadInput(f"{where}: the header names no column.")
        check_column_count(self._width, where)
        is_export = has_export_columns(self._names)
        self._guarded = self._guards_formulas and is_export
        self._kept = self._used_places()
        self.columns = self._column_names()
        self._only_items = is_export or len(self.columns) < 2
        check_values(dict.fromkeys(self.columns, ""), where)

    @abstractmethod
    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """The cells of the header and of each later row, with the line on which they start."""

    @abstractmethod
    def _check_length(self, line: int, cells: list[str]) -> None:
        """Called for a row that is longer or shorter than the header."""

    def rows(self) -> Iterator[Row]:
        return self._rows() if self._only_items else self._without_summaries()

    def _without_summaries(self) -> Iterator[Row]:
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
        headers = repeated_headers(self._names) if width > 1 else ()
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
        filled = filled_in(first.values)
        if not are_units(first.values, (each.values for each in islice(self._rows(), 1, None))):
            return False
        self._note(f"{self.where(first)} ({listed([*filled.values()])}) was left out as units.")
        return True

    def _is_totals(self, last: Row) -> bool:
        if not says_total(filled := filled_in(last.values)):
            return False
        row = f"{self.where(last)} ({quoted(next(iter(filled.values())))})"
        if are_totals(filled, (each.values for each in self._rows() if each.line < last.line)):
            self._note(f"{row} was left out as a row of totals.")
            return True
        self._note(f"{row} does not sum up the rows above it, and was read as an item.")
        return False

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
