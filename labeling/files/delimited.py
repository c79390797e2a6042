"""CSV and TSV files. Cells stay the strings that were typed."""

import csv
from collections.abc import Iterator
from itertools import islice

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.grid import Grid
from labeling.files.header import find_header
from labeling.files.source import Source

SAMPLE_LINES = 200
SAMPLE_CHARACTERS = 2_000_000

# The csv module's limit is one for the whole process, and far below ours by default.
csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_CHARACTERS))


class StrayQuote(BadInput):
    """A cell goes on after its closing quote."""


def first_lines(source: Source) -> list[str]:
    with source.open() as file:
        lines = file.readlines(SAMPLE_CHARACTERS)[:SAMPLE_LINES]
    return [line[:SAMPLE_CHARACTERS] for line in lines]


class DelimitedTable(Grid):
    _guards_formulas = True

    def __init__(self, source: Source) -> None:
        self.source, self.encoding = source, source.encoding
        lines = first_lines(source)
        self._header = find_header(lines)
        self.description = "TSV" if self._header.separator == "\t" else "CSV"
        self._quoted = True
        if self._header.separator == "\t" and '"' not in lines[self._header.record.line - 1]:
            self._quoted = self._quotes_enclose_cells()
        self._start(self._header)
        # A separator may end every row. On some rows only, it means that cells have shifted.
        lengths = [len(row.cells) for row in self._header.first_rows if len(self._names) > 1]
        self._longest = max(len(self._names), min(lengths[:-1] or lengths, default=0))

    @property
    def progress(self) -> float:
        return self.source.progress

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        with self.source.open() as file:
            yield from self._parse(file)

    def _parse(self, file: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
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
        try:
            for _ in self._records():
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
