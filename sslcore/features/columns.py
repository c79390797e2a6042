"""What a table's column holds, and its cells as numbers.

A cell such as `1.200` or `01/02/2026` has two readings, so a column gets one spelling: the one that
reads most of its cells. Where both read all of them, the point is the decimal mark, and the month
comes first in dates with slashes and second in other dates.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Kind = Literal["number", "date", "category", "text", "id"]

SAMPLE_CELLS = 5_000
# Below this many cells, values differ from each other by chance, so being unique says nothing.
MIN_CELLS_FOR_ID = 20

_MISSING = frozenset(
    {"", "?", "-", "--", "\u2013", "\u2014", ".", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null"}
    | {"none", "\\n", "#n/a", "#null!", "#value!", "#div/0!", "#ref!", "#num!", "#name?"}
)
_DECORATION = re.compile(
    r"[\s%'\u2019\u00a2-\u00a5\u20a0-\u20c0]|[A-Z]{0,2}\$|EUR|USD|GBP|CHF|JPY|CAD|AUD|INR|CNY"
)
_NUMBER = {
    decimal: re.compile(
        rf"[+-]?(?=[{decimal}]?\d)(\d*|[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}})"
        rf"([{decimal}]\d*)?([eE][+-]?\d+)?"
    )
    for decimal, group in (".,", ",.")
}
_UNIT = re.compile(r"[-+\d.,\s]{0,30}\d\s?([^\d\s.,][^\d\s]{0,9})")
_DATE = re.compile(
    r"(?:[^\W\d]{3,10},\s)?(\d{1,4}|[^\W\d]{3,10})(?:st|nd|rd|th)?[-./ ]{1,2}"
    r"(\d{1,2}|[^\W\d]{3,10})(?:st|nd|rd|th)?[-./, ]{1,2}(\d{1,4})"
    r"(?:[t, ]{1,2}(\d{1,2}):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)?"
    r" ?(?:z|utc|gmt)?(?:([+-]\d\d):?(\d\d)?)?)?"
)
# How English, German, French and Spanish month names begin.
_MONTHS = (
    ("jan", "ene"),
    ("feb", "fév"),
    ("mar", "mär", "mrz"),
    ("apr", "avr", "abr"),
    ("may", "mai"),
    ("jun", "juin"),
    ("jul", "juil"),
    ("aug", "aoû", "ago"),
    ("sep",),
    ("oct", "okt"),
    ("nov",),
    ("dec", "dez", "déc", "dic"),
)
_EPOCH = datetime(1970, 1, 1)
# Scripts without spaces (Thai, Japanese, Chinese) count two characters as a word.
_WORD = re.compile(
    r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\s\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]+"
)


@dataclass(frozen=True)
class Column:
    kind: Kind
    decimal: str = "."
    day_first: bool = False
    unit: str = ""

    def numbers(self, values: Sequence[str]) -> NDArray[np.float64]:
        """The cells as numbers, dates as days since 1970; NaN where missing or unreadable."""
        readings = _Readings(self)
        try:
            if not readings.plain or "_" in "".join(values):
                raise ValueError
            numbers = np.fromiter(map(float, values), np.float64, len(values))
        except ValueError:
            numbers = np.fromiter(map(readings.__getitem__, values), np.float64, len(values))
        numbers[~np.isfinite(numbers)] = np.nan
        return numbers


class _Readings(dict[str, float]):
    """Reads cells on demand, and remembers those that took more than a call to `float`."""

    def __init__(self, column: Column) -> None:
        self.column = column
        self.plain = column.kind != "date" and column.decimal == "."

    def __missing__(self, cell: str) -> float:
        if self.plain and "_" not in cell:
            try:
                return float(cell)
            except ValueError:
                pass
        if self.column.kind == "date":
            self[cell] = _days(cell, self.column.day_first)
        else:
            self[cell] = _number(cell.strip().removesuffix(self.column.unit), self.column.decimal)
        return self[cell]


def is_missing(cell: str) -> bool:
    """Whether a table's cell is empty or a usual way to write "no value"."""
    return cell.strip().lower() in _MISSING


def count_words(cell: str) -> int:
    return len(_WORD.findall(cell))


def infer_column(values: Sequence[str], rows: int = 0) -> Column:
    """Decide a column's kind and spelling from a fixed random sample of its filled cells.

    `rows` is the table's length, if `values` are only some of the column's.
    """
    cells = _sample(values)
    if not cells:
        return Column("category")
    orders = (False, True) if "/" in cells[0] else (True, False)
    unit = _shared_unit(cells)
    spellings = [Column("number", decimal, unit=unit) for decimal in ".,"]
    spellings += [Column("date", day_first=day_first) for day_first in orders]
    best, readable = spellings[0], 0
    for spelling in spellings:
        count = int(np.isfinite(spelling.numbers(cells)).sum())
        if count > readable:
            best, readable = spelling, count
        if readable == len(cells):
            break
    strays = len(cells) - readable
    if strays >= readable or strays > max(1, len(cells) // 5):
        return Column(_kind_of_words(cells))
    if best.kind == "number" and _is_serial_number(cells, values, rows or len(values)):
        return Column("id")
    return best


def _sample(values: Sequence[str]) -> list[str]:
    cells = []
    for index in np.random.default_rng(0).permutation(len(values)):
        if not is_missing(values[index]):
            cells.append(values[index].strip())
            if len(cells) == SAMPLE_CELLS:
                break
    return cells


def _shared_unit(cells: list[str]) -> str:
    """The word after most of the numbers, as in `1.5 kg`."""
    units = Counter(match[1] if (match := _UNIT.fullmatch(cell)) else "" for cell in cells)
    [(unit, count)] = units.most_common(1)
    return unit if count > 0.8 * len(cells) else ""


def _is_serial_number(cells: list[str], values: Sequence[str], rows: int) -> bool:
    """Unique whole numbers that count the rows, are padded with zeros or are too long to count."""
    if len(set(cells)) < max(len(cells), MIN_CELLS_FOR_ID) or not all(map(str.isdecimal, cells)):
        return False
    if any(len(cell) > 15 or (len(cell) > 1 and cell[0] == "0") for cell in cells):
        return True
    if sum(map(is_missing, values)) > len(values) / 2:  # So few may well differ by chance.
        return False
    return max(map(int, cells)) - min(map(int, cells)) < 1.5 * rows


def _kind_of_words(cells: list[str]) -> Kind:
    distinct = len(set(cells))
    varied = distinct > len(cells) / 2
    words = sum(count_words(cell[:500]) for cell in cells) / len(cells)
    if (varied and words >= 3) or (distinct > 50 and words >= (1.5 if varied else 5)):
        return "text"
    if distinct >= max(0.95 * len(cells), MIN_CELLS_FOR_ID):
        coded = sum(not cell.replace(" ", "").isalpha() for cell in cells)
        return "id" if coded > len(cells) / 2 else "text"
    return "category"


def _number(cell: str, decimal: str) -> float:
    text = _DECORATION.sub("", unicodedata.normalize("NFKC", cell)).replace("\u2212", "-")
    if text.startswith("(") and text.endswith(")"):
        text = "-" + text[1:-1]
    elif text.endswith("-"):
        text = "-" + text[:-1]
    if not _NUMBER[decimal].fullmatch(text):
        return math.nan
    return float(text.replace("," if decimal == "." else ".", "").replace(",", "."))


def _days(cell: str, day_first: bool) -> float:
    match = _DATE.fullmatch(cell.strip().lower())
    if not match:
        return math.nan
    first, second, third, hour, minute, seconds, half, zone_hours, zone_minutes = match.groups("")
    if first.isdecimal() and len(first) == 4:
        year, month, day = first, second, third
    elif first.isdecimal() and (day_first or not second.isdecimal()):
        day, month, year = first, second, third
    else:
        month, day, year = first, second, third
    if len(year) == 2:
        year = ("19" if int(year) >= 69 else "20") + year
    hours = int(hour or 0) % 12 + 12 * (half == "pm") if half else int(hour or 0)
    try:
        moment = datetime(int(year), _month(month), int(day), hours, int(minute or 0))
    except ValueError:
        return math.nan
    offset = int(zone_hours or 0) * 3600 + int(zone_hours[:1] + (zone_minutes or "0")) * 60
    days = ((moment - _EPOCH).total_seconds() + int(seconds or 0) - offset) / 86_400
    return days if len(year) == 4 else math.nan


def _month(name: str) -> int:
    named = (number for number, starts in enumerate(_MONTHS, 1) if name.startswith(starts))
    return next(named, 0) or int(name)
