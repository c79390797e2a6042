"""A row's cells as the learner reads them. Importing this loads no numerical library."""

import json
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

to_json = json.JSONEncoder(ensure_ascii=False, default=str).encode


def as_text(value: Any) -> str:
    """A cell or JSON value as the string that features and CSV files use."""
    if isinstance(value, str):
        return value
    if type(value) in (int, float):
        return repr(value)
    if isinstance(value, date):
        return str(value)
    if hasattr(value, "dtype"):  # A numpy number.
        return as_text(value.tolist())
    return "" if value is None else to_json(value)


def content_of(kind: str, row: Mapping[str, Any], columns: Sequence[str]) -> str | tuple[str, ...]:
    """A table row's cells, or one text made of all the text columns."""
    cells: tuple[Any, ...] = tuple(map(row.get, columns))
    if set(map(type, cells)) != {str}:
        cells = tuple(map(as_text, cells))
    return "\n".join(filter(None, cells)) if kind == "text" else cells
