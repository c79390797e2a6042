"""The two hashes of an item: its key says that it was sent before, its group what it looks like."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

from labeling.files.values import as_text


def group_of(content: bytes | Sequence[str]) -> int:
    """A 64-bit hash: among a million items, two differing ones share it once in 30 million."""
    raw = content if isinstance(content, bytes) else "\0".join(content).encode()
    return int.from_bytes(blake2b(raw, digest_size=8).digest(), signed=True)


def canonical(data: dict[str, Any]) -> str:
    """The same for a row in any format and column order, with or without its empty cells."""
    return "\0".join(
        [f"{name}\0{text}" for name, value in sorted(data.items()) if (text := as_text(value))]
    )


class Keys:
    """The keys of one import's items. Ask in the order of its rows."""

    def __init__(self) -> None:
        self._copies: dict[str, int] = {}

    def of(self, external_id: Any, data: dict[str, Any], picture_group: int | None) -> str:
        """An image goes by its name and its content together, since cameras reuse names."""
        image = "" if picture_group is None else picture_group
        if external_id is not None and (name := as_text(external_id)):
            return _key(f"id\0{image}\0{name}")
        # Without an id, the nth copy of a row is the same item each time it is sent.
        key = _key(f"row\0{image}\0{canonical(data)}")
        copy = self._copies[key] = self._copies.get(key, 0) + 1
        return key if copy == 1 else _key(f"copy\0{copy}\0{key}")


def _key(text: str) -> str:
    return blake2b(text.encode(), digest_size=12).hexdigest()
