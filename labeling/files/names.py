"""The column names that mean something to Fewlabel."""

from collections.abc import Iterable, Sequence
from itertools import count

from labeling.files.values import class_key

ID, TEXT, LABEL, VECTOR = "id", "text", "label", "vector"
SOURCE, CONFIDENCE = "label_source", "confidence"
SUGGESTION_COLUMNS = ("suggestion", "suggestion_confidence")
ANSWER_COLUMNS = ("item_number", "answered_by", "answered_at", "answered_how", "undone_at")
HUMAN, ACCEPTED, SUGGESTED = "human", "accepted", "suggested"


def find_column(columns: Sequence[str], name: str) -> str | None:
    """The column spelled exactly so, or else the first that differs only in case or spaces."""
    if name in columns:
        return name
    key = class_key(name)
    return next((column for column in columns if class_key(column) == key), None)


def has_columns(columns: Sequence[str], names: Iterable[str]) -> bool:
    return all(find_column(columns, name) for name in names)


def has_export_columns(columns: Sequence[str]) -> bool:
    return has_columns(columns, (SOURCE, CONFIDENCE)) or has_columns(columns, ANSWER_COLUMNS)


def spellings(columns: Sequence[str], names: Iterable[str]) -> list[str]:
    """Each name as the columns spell it, or as it is where they lack it."""
    return [find_column(columns, name) or name for name in names]


def unused_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or the first of `name_2`, `name_3`... that is free."""
    taken = set(taken)
    choices = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(choice for choice in choices if choice not in taken)
