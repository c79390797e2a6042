"""An item's group: a hash of what the learner sees, which identical items share."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any

from labeling.files.values import joined_cells


def group_of(content: bytes | Iterable[Any]) -> int:
    """Of an image's bytes or a row's learned cells.

    It has 64 bits: among a million items, two differing ones share it once in 30 million.
    """
    raw = content if isinstance(content, bytes) else joined_cells([*content]).encode()
    return int.from_bytes(blake2b(raw, digest_size=8).digest(), signed=True)
