"""Short names for the usual arrays."""

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]


def no_ints() -> Ints:
    return np.empty(0, np.int64)
