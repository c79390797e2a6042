"""Writing an Excel workbook. A text is never a formula, and no number is rounded."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from labeling.errors import TooLarge
from labeling.files.archives import BLOCK_BYTES
from labeling.files.values import as_text

# Excel's own limits.
MOST_ROWS, LONGEST_CELL, EXACT_BELOW = 1_048_576, 32_767, 10**15


def write_xlsx(columns: list[str], rows: Iterable[Sequence[Any]]) -> Iterator[bytes]:
    """The file is built on disk first, so a refusal comes before its first byte."""
    import xlsxwriter

    with tempfile.TemporaryDirectory(prefix="fewlabel-") as folder:
        path = Path(folder, "export.xlsx")
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        with xlsxwriter.Workbook(path, options) as book:
            sheet = book.add_worksheet("Items")
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(columns) - 1, 18)
            for line, row in enumerate(chain([columns], rows)):
                if line == MOST_ROWS:
                    raise TooLarge(f"A sheet holds {MOST_ROWS:,} rows. Choose another format.")
                for place, value in enumerate(row):
                    if value is not None and value != "":
                        _write_cell(sheet, line, place, value)
        with path.open("rb") as file:
            yield from iter(lambda: file.read(BLOCK_BYTES), b"")


def _write_cell(sheet: Any, line: int, place: int, value: Any) -> None:
    if isinstance(value, bool):
        sheet.write_boolean(line, place, value)
    elif _survives_as_number(value):
        sheet.write_number(line, place, value)
    elif len(text := as_text(value)) > LONGEST_CELL:
        raise TooLarge(
            f"Row {line + 1} has a text of {len(text):,} characters, and a cell in Excel holds "
            f"{LONGEST_CELL:,}. Choose another format."
        )
    else:
        sheet.write_string(line, place, text)


def _survives_as_number(value: Any) -> bool:
    if isinstance(value, float):
        return not value.is_integer() and float(f"{value:.16G}") == value
    return isinstance(value, int) and abs(value) < EXACT_BELOW
