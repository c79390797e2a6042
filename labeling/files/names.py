"""The column names that mean something to Fewlabel."""

from collections.abc import Iterable, Sequence
from itertools import count

from labeling.files.values import class_key

ID, TEXT, LABEL = "id", "text", "label"
SOURCE, CONFIDENCE = "label_source", "confidence"
HUMAN, ACCEPTED = "human", "accepted"


def find_column(columns: Sequence[str], name: str) -> str | None:
    """The column spelled exactly so, or else the first that differs only in case or spaces."""
    if name in columns:
        return name
    key = class_key(name)
    return next((column for column in columns if class_key(column) == key), None)


def has_export_columns(columns: Sequence[str]) -> bool:
    return all(find_column(columns, name) for name in (SOURCE, CONFIDENCE))


def unused_name(name: str, taken: Iterable[str]) -> str:
    """`name`, or the first of `name_2`, `name_3`... that is free."""
    taken = set(taken)
    choices = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(choice for choice in choices if choice not in taken)
