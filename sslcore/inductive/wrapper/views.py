"""The two views of the features that co-training and co-regularisation need."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from sklearn.preprocessing import StandardScaler

from sslcore.arrays import Matrix

Views: TypeAlias = Sequence[Sequence[int] | slice]


def split_views(views: Views | None, X: Matrix) -> list[np.ndarray]:
    """The column numbers of both views: as given, or dealt out in turn by falling variance."""
    width = X.shape[1]
    if views is None:
        order = np.argsort(-StandardScaler(with_mean=False).fit(X).var_, kind="stable")
        return [np.sort(order[::2]), np.sort(order[1::2] if width > 1 else order)]
    try:
        columns = [np.arange(width)[v if isinstance(v, slice) else list(v)] for v in views]
    except IndexError as error:
        raise ValueError(f"views must hold column numbers below {width}.") from error
    if len(columns) != 2 or not all(view.size for view in columns):
        raise ValueError("views must be two groups of columns, neither of them empty.")
    return columns
