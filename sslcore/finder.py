"""Looking up where some keys stand in a long array."""

import numpy as np

from sslcore.types import Ints


class Finder:
    def __init__(self, keys: Ints) -> None:
        """`keys` are all different."""
        self.keys, self.order = keys, np.argsort(keys)

    def __call__(self, wanted: Ints) -> Ints:
        """Each one's position, or -1."""
        if not len(self.keys):
            return np.full(len(wanted), -1)
        found = self.order[np.searchsorted(self.keys, wanted, sorter=self.order) % len(self.keys)]
        return np.where(self.keys[found] == wanted, found, -1)
