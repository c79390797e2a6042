"""Tables as streams of bytes."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec

from labeling.files.formulas import guard
from labeling.files.names import CONFIDENCE, LABEL, SOURCE, unused_name
from labeling.files.parquet_export import write_parquet
from labeling.files.values import class_key, compact_json, joined_cells
from labeling.files.xlsx_export import write_xlsx

CHUNK_CHARACTERS = 32 * 1024

Rows = Iterable[Sequence[Any]]


@dataclass(frozen=True)
class Format:
    content_type: str
    write: Callable[[list[str], Rows], Iterator[bytes]]


def export_header(
    columns: list[str], label_column: str | None, added: Sequence[str] = (SOURCE, CONFIDENCE)
) -> list[str]:
    """The imported columns in order, then a label column if they have none, then `added`."""
    header: list[str] = []
    for column in columns:
        ours = added if column == label_column else (LABEL, *added)
        if class_key(column) in ours:
            column = unused_name(f"{column}_original", [*columns, *header])
        header.append(column)
    return [*header, *([LABEL] if label_column is None else []), *added]


def write_csv(columns: list[str], rows: Rows) -> Iterator[bytes]:
    return csv_rows(chain([columns], rows))


def csv_rows(rows: Rows) -> Iterator[bytes]:
    buffer = io.StringIO()
    writer = csv.writer(buffer)

    def write(cells: str) -> None:
        if not cells or "," in cells or '"' in cells or "\n" in cells or "\r" in cells:
            writer.writerow(cells.split("\0"))
        else:  # With nothing to quote, this takes a tenth of the time.
            buffer.write(cells.replace("\0", ",") + "\r\n")

    return _chunks(buffer, write, map(guard, map(joined_cells, rows)))


def write_jsonl(columns: list[str], rows: Rows) -> Iterator[bytes]:
    buffer = io.StringIO()
    lines = (_one_line(_spaced_json(dict(zip(columns, row, strict=True)))) for row in rows)
    return _chunks(buffer, buffer.write, lines)


def write_json(columns: list[str], rows: Rows) -> Iterator[bytes]:
    return json_list(dict(zip(columns, row, strict=True)) for row in rows)


def json_list(objects: Iterable[dict[str, Any]]) -> Iterator[bytes]:
    buffer = io.StringIO()
    entries = (
        (",\n" if number else "\n") + _spaced_json(each) for number, each in enumerate(objects)
    )
    return _chunks(buffer, buffer.write, chain(["["], entries, ["\n]\n"]))


def _spaced_json(value: Any) -> str:
    return msgspec.json.format(compact_json(value), indent=0).decode()


def _one_line(text: str) -> str:
    """Escape the line breaks that JSON allows in strings, but `str.splitlines` splits at."""
    for character in "\x85\u2028\u2029":
        text = text.replace(character, f"\\u{ord(character):04x}") if character in text else text
    return text + "\n"


def _chunks(
    buffer: io.StringIO, write: Callable[[Any], Any], rows: Iterable[Any]
) -> Iterator[bytes]:
    for row in rows:
        write(row)
        if buffer.tell() >= CHUNK_CHARACTERS:
            yield buffer.getvalue().encode()
            buffer.seek(0)
            buffer.truncate()
    if buffer.tell():
        yield buffer.getvalue().encode()


FORMATS = {
    "csv": Format("text/csv; charset=utf-8", write_csv),
    "xlsx": Format("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", write_xlsx),
    "jsonl": Format("application/x-ndjson; charset=utf-8", write_jsonl),
    "json": Format("application/json", write_json),
    "parquet": Format("application/vnd.apache.parquet", write_parquet),
}
