"""Plain text with one item a line."""

from collections.abc import Iterator

from labeling.errors import BadInput
from labeling.files.delimited import first_lines
from labeling.files.header import find_header
from labeling.files.names import TEXT
from labeling.files.source import Source
from labeling.files.table import Row, Table
from labeling.files.values import check_values, is_storable


class PlainText(Table):
    description = "plain text"

    def __init__(self, source: Source) -> None:
        self.source, self.encoding, self.columns = source, source.encoding, [TEXT]

    @property
    def progress(self) -> float:
        return self.source.progress

    def rows(self) -> Iterator[Row]:
        with self.source.open(None) as file:
            for number, line in enumerate(file, 1):
                text = line.removesuffix("\n").removeprefix("\ufeff")
                if not text.strip() or (number == 1 and text.strip().lower() == TEXT):
                    continue
                if not is_storable(text):
                    check_values({TEXT: text}, f"Line {number}")
                yield Row(number, {TEXT: text})


def holds_a_table(source: Source) -> bool:
    """Spreadsheets save tables as .txt too. Sentences that share a comma are not one."""
    try:
        header = find_header(first_lines(source))
    except BadInput:
        return False
    record, rows = header.record, header.first_rows
    if len(record.cells) < 2:
        return False
    if record.fits(rows) and (record.has_known_name or header.separator == "\t"):
        return True
    if record.is_spaced or any(len(name.split()) > 3 for name in record.filled):
        return False
    even = len(rows) > 1 and all(len(row.cells) == len(record.cells) for row in rows)
    return even or record.has_known_name
