"""Opens a user's file as a table, whatever its format."""

import re
from pathlib import Path

from labeling.errors import BadInput
from labeling.files.delimited import DelimitedTable
from labeling.files.json_records import JsonTable
from labeling.files.source import START_CHARACTERS, Source
from labeling.files.table import Row, Table
from labeling.files.values import check_values, quoted

__all__ = ["Row", "Table", "check_values", "read_table"]

_JSON_START = re.compile(r"""[\s\[]*\{\s*["']|\s*\[\s*\]\s*\Z""")


def read_table(path: Path, name: str) -> Table:
    """Open the file at `path`, which its user calls `name`. It has at least one row.

    Faults in the header or the first row are refused here, and later ones while reading `rows`.
    """
    source = Source(path, name)
    if not source.start.strip() and len(source.start) < START_CHARACTERS:
        raise BadInput(f"{quoted(name)} is empty.")
    is_json = name.lower().endswith((".json", ".jsonl", ".ndjson"))
    table = (JsonTable if is_json or _JSON_START.match(source.start) else DelimitedTable)(source)
    if next(table.rows(), None) is None:
        what = "a header but no rows" if table.columns else "no items"
        raise BadInput(f"{quoted(name)} has {what}.")
    return table
