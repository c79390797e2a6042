"""CSV and TSV files. Cells stay the strings that were typed."""

import csv
from collections.abc import Iterator
from itertools import compress, islice
from typing import TextIO

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.formulas import unguard
from labeling.files.header import Record, find_header
from labeling.files.names import has_export_columns, unused_name
from labeling.files.source import Source
from labeling.files.table import Row, Table
from labeling.files.values import check_column_count, check_values, is_storable

SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 2_000_000

# The csv module's limit is one for the whole process, and far below ours by default.
csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))


class StrayQuote(BadInput):
    """A cell goes on after its closing quote."""


class DelimitedTable(Table):
    def __init__(self, source: Source) -> None:
        super().__init__(source)
        with source.open() as file:
            lines = file.readlines(SAMPLE_CHARACTERS)[:SAMPLE_LINES]
        self._header = find_header([line[:SAMPLE_CHARACTERS] for line in lines])
        record = self._header.record
        self._quoted = True
        if self._header.separator == "\t" and '"' not in lines[record.line - 1]:
            self._quoted = self._quotes_enclose_cells()
        with source.open() as file:
            _, self._names = next(self._records(file))
        self._width = Record(record.line, self._names).width
        where = f"Line {record.line}"
        if not self._width:
            raise BadInput(f"{where}: the header names no column.")
        check_column_count(self._width, where)
        # A separator may end every row. On some rows only, it means that cells have shifted.
        lengths = [len(row.cells) for row in self._header.first_rows]
        self._longest = max(len(self._names), min(lengths[:-1] or lengths, default=0))
        self._guarded = has_export_columns(self._names)
        self._kept = self._used_places()
        self.columns = self._column_names()
        check_values(dict.fromkeys(self.columns, ""), where)

    def _read(self, file: TextIO) -> Iterator[Row]:
        columns, width = self.columns, self._width
        # Files that were joined end to end repeat their header, with its byte order mark.
        marked = ["\ufeff" + self._names[0], *self._names[1:]]
        headers = (self._names, marked) if width > 1 else ()
        for line, cells in islice(self._records(file), 1, None):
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
                check_values(values, f"Line {line}")
            yield Row(line, values)

    def _records(self, file: TextIO) -> Iterator[tuple[int, list[str]]]:
        """The cells of the header and of each later row, with the line on which they start."""
        line = first = self._header.record.line
        reader = csv.reader(
            islice(file, first - 1, None),
            delimiter=self._header.separator,
            quoting=csv.QUOTE_MINIMAL if self._quoted else csv.QUOTE_NONE,
            skipinitialspace=self._header.record.is_spaced,
            strict=True,
        )
        try:
            for cells in reader:
                yield line, cells
                line = first + reader.line_num
        except csv.Error as error:
            if "field limit" in str(error):
                raise TooLarge(
                    f"Line {line} opens a quote that is never closed, or has a cell of more "
                    f"than {limits.CELL_CHARACTERS:,} characters."
                ) from None
            if "end of data" in str(error):
                raise BadInput(f'Line {line} opens a quote (") that is never closed.') from None
            raise StrayQuote(
                f'Line {line} has a quote (") that is not closed at the end of its cell. '
                'Put the whole cell in quotes, and write each quote inside it twice ("").'
            ) from None

    def _quotes_enclose_cells(self) -> bool:
        """Spreadsheets quote tab-separated cells; most other programs treat quotes as text."""
        with self.source.open() as file:
            try:
                for _ in self._records(file):
                    pass
            except StrayQuote:
                return False
        return True

    def _check_length(self, line: int, cells: list[str]) -> None:
        fields = "1 field" if len(cells) == 1 else f"{len(cells)} fields"
        counts = f"Line {line} has {fields}, but the header names {self._width}"
        if len(cells) < self._width:
            raise BadInput(
                f"{counts}. Add a separator for each empty cell, and put cells that hold a "
                "line break in quotes."
            )
        extra = "".join(cells[self._width :])
        if extra.strip() or len(cells) > self._longest:
            raise BadInput(
                f"{counts}: there is an extra field. Put cells that hold the separator "
                f"({self._header.separator!r}) in quotes, or give the extra column a name."
            )

    def _used_places(self) -> list[bool]:
        """For each place in the header, whether it has a name or any row has a value there."""
        unused = {place for place in range(self._width) if not self._names[place].strip()}
        with self.source.open() as file:
            for _, cells in self._records(file):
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
