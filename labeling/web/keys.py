"""Which key gives which class."""

from collections.abc import Iterable
from string import ascii_lowercase

KEYS = "1234567890" + ascii_lowercase


def assign_keys(names: Iterable[str]) -> list[str]:
    """A key for each name, or "" once they run out. Later names never move an earlier key.

    A class called `7` or `B` gets that key, and one called `10` gets no other digit.
    """
    free = list(KEYS)
    keys = []
    for name in names:
        wishes = [name.lower(), *(ascii_lowercase if name.isdigit() else ""), *free]
        key = next((wish for wish in wishes if wish in free), "")
        keys.append(key)
        free = [each for each in free if each != key]
    return keys
