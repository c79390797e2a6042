"""New items as they are stored: with their JSON, and the hashes that tell repeats and twins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import msgspec

from labeling.files.pictures import Picture
from labeling.files.values import as_text, compact_json
from labeling.services.identity import group_of


@dataclass(slots=True)
class Entry:
    """A new item with its hashes, or a stored one that a new one may repeat."""

    key: int
    group: int
    json: str
    origin: int
    label: int | None = None
    sequence: int | None = None
    pk: int = 0
    image: str = ""

    def has_data_of(self, other: Self) -> bool:
        if self.json == other.json:
            return True
        mine, theirs = (_canonical(msgspec.json.decode(each.json)) for each in (self, other))
        return mine == theirs


class Entries:
    """Makes the entries of one import. Ask in the order of its rows."""

    def __init__(self, learned: Sequence[str], origin: int) -> None:
        self.learned, self.origin = list(learned), origin
        self._names = set(learned)
        self._copies: dict[int, int] = {}

    def of(self, external_id: Any, data: dict[str, Any], picture: Picture | None) -> Entry:
        only_learned = [*data] == self.learned
        if picture:
            group = group_of(picture.content)
        else:
            cells = data.values() if only_learned else map(data.get, self.learned)
            group = group_of(cells)
        if external_id is not None and (name := as_text(external_id)):
            # An image goes by its name and its content together, since cameras reuse names.
            key = _hash(f"id\0{group if picture else ''}\0{name}")
        else:
            rest = (
                "" if only_learned else _canonical({n: data[n] for n in data.keys() - self._names})
            )
            key = self._nth_copy(_hash(f"row\0{group}\0{rest}") if rest else group)
        return Entry(key, group, compact_json(data).decode(), self.origin)

    def _nth_copy(self, key: int) -> int:
        """Without an id, the nth copy of a row is the same item each time it is sent."""
        copy = self._copies[key] = self._copies.get(key, 0) + 1
        return key if copy == 1 else _hash(f"copy\0{copy}\0{key}")


def _canonical(data: dict[str, Any]) -> str:
    """The same for a row in any format and column order, with or without its empty cells."""
    return "\0".join(
        [f"{name}\0{text}" for name, value in sorted(data.items()) if (text := as_text(value))]
    )


def _hash(text: str) -> int:
    return group_of(text.encode())
