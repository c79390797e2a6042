"""What the features of any kind of item give."""

from collections.abc import Sized
from typing import NamedTuple

import numpy as np
from scipy import sparse


class Parts(NamedTuple):
    dense: np.ndarray
    words: sparse.csr_array | None = None
    pixels: np.ndarray | None = None
    """Items x height x width x channels, where the images are small enough to learn from raw."""


def embeddings_for(items: Sized, embeddings: np.ndarray | None) -> np.ndarray:
    if embeddings is None or len(embeddings) != len(items):
        raise ValueError("This pool uses embeddings, so every item needs one.")
    return np.asarray(embeddings, dtype=np.float32)
