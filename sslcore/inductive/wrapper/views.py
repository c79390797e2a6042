"""The two views of the features that co-training and co-regularisation need."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

Views: TypeAlias = Sequence[Sequence[int] | slice]


def split_views(views: Views | None, width: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The column numbers of both views: as given, or random halves."""
    if views is None:
        order = rng.permutation(width)
        return [np.sort(order[: (width + 1) // 2]), np.sort(order[width // 2 :])]
    try:
        columns = [np.arange(width)[v if isinstance(v, slice) else list(v)] for v in views]
    except IndexError as error:
        raise ValueError(f"views must hold column numbers below {width}.") from error
    if len(columns) != 2 or not all(view.size for view in columns):
        raise ValueError("views must be two groups of columns, neither of them empty.")
    return columns
