"""Single values: their spelling as text, and whether they can be stored and exported."""

import math
import re
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec

from labeling import limits
from labeling.errors import BadInput, TooLarge, UnclearEncoding
from sslcore.cells import as_text as as_text
from sslcore.cells import to_json as to_json

# PostgreSQL stores no NUL, and UTF-8 has no spelling for half of a surrogate pair.
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_BETWEEN_NUMBERS = str.maketrans(",;[](){}", " " * 8)
_LARGEST_FLOAT32 = 3.4e38

# Several times faster than `to_json`, but it spells some floats otherwise and NaN as null.
compact_json = msgspec.json.Encoder(enc_hook=str).encode


def joined_cells(cells: Sequence[Any]) -> str:
    """Each cell `as_text`, with NUL between them. Rows of texts or of numbers take no loop."""
    try:
        return "\0".join(cells)
    except TypeError:
        numbers = compact_json(cells)[1:-1].replace(b"null", b"")
    # Python has its own way with exponents, and gives one to floats under 0.0001.
    if numbers.translate(None, b"0123456789-.,") or b"0.0000" in numbers:
        return "\0".join([cell if type(cell) is str else as_text(cell) for cell in cells])
    return numbers.decode().replace(",", "\0")


def as_label(value: Any) -> str | None:
    if isinstance(value, float) and value.is_integer():
        value = int(value)  # pandas writes class 1 as 1.0 once some rows have no label.
    return as_text(value).strip() or None


def as_vector(value: Any) -> list[float]:
    """A list of numbers, or a text of them such as `[0.1, 0.2]` or `0.1 0.2`."""
    parts = value.translate(_BETWEEN_NUMBERS).split() if isinstance(value, str) else value
    try:
        vector = list(map(float, parts)) if isinstance(parts, list) else []
    except (TypeError, ValueError, OverflowError):
        vector = []
    if not vector or not sum(map(abs, vector)) < _LARGEST_FLOAT32:
        raise BadInput(f"{quoted(as_text(value))} is no vector: a list of finite numbers.")
    return vector


def as_time(value: Any) -> datetime | None:
    """An ISO time, in UTC unless it says otherwise, or seconds since 1970. Else None."""
    try:
        if not isinstance(value, str):
            return datetime.fromtimestamp(value, UTC)
        time = datetime.fromisoformat(value)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        return None


def class_key(name: str) -> str:
    """The key under which spellings such as ` Billing` and `billing` are one class."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).strip().casefold())


def quoted(name: str) -> str:
    """A user's word for a message: short, and storable whatever it holds."""
    return repr(name if len(name) <= 60 else name[:57] + "...")


def listed(names: Sequence[str], most: int = 10) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + more


def is_storable(text: str) -> bool:
    if len(text) > limits.CELL_CHARACTERS:
        return False
    return "\x00" not in text if text.isascii() else not _UNSTORABLE.search(text)


def check_values(values: dict[str, Any], where: str) -> None:
    """Refuse an item that could not be stored or exported. `where` starts the message."""
    check_column_count(len(values), where)
    if _is_plainly_storable(values):
        return
    for name, value in values.items():
        _check(name, f"{where}: the column name {quoted(name)}")
        _check(value, f"{where}: the value of {quoted(name)}")


def check_column_count(count: int, where: str) -> None:
    if count > limits.COLUMNS:
        raise TooLarge(f"{where}: there are {count:,} columns; the limit is {limits.COLUMNS:,}.")


def _is_plainly_storable(values: dict[str, Any]) -> bool:
    """One look at the whole item, which nearly every item passes."""
    try:
        text = compact_json(values)
    except (ValueError, RecursionError):
        return False
    return (
        len(text) < limits.CELL_CHARACTERS / 2
        and rb"\u0000" not in text
        and (b"null" not in text or text.count(b"null") == [*values.values()].count(None))
        and text.count(b"[") + text.count(b"{") <= limits.NESTING
    )


def _check(value: Any, what: str) -> None:
    _check_structure(value, what, depth=1)
    text = as_text(value)
    if len(text) > limits.CELL_CHARACTERS:
        raise TooLarge(
            f"{what} has {len(text):,} characters; the limit is {limits.CELL_CHARACTERS:,}."
        )


def _check_structure(value: Any, what: str, depth: int) -> None:
    if isinstance(value, str):
        if "\x00" in value:
            raise BadInput(f"{what} holds a NUL character, which cannot be stored. Remove it.")
        if _UNSTORABLE.search(value):
            raise UnclearEncoding(
                f"{what} holds a broken character (half of a surrogate pair, or bytes in "
                "another encoding). Correct it and save the text as UTF-8, or state the encoding."
            )
    elif isinstance(value, float) and not math.isfinite(value):
        raise BadInput(f"{what} is NaN or infinite. Write null for a missing number.")
    elif isinstance(value, dict | list):
        if depth > limits.NESTING:
            raise BadInput(f"{what} is nested more than {limits.NESTING} levels deep.")
        for part in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_structure(part, what, depth + 1)
