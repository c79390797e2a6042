"""Sharing the cores between worker processes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from joblib import cpu_count
from threadpoolctl import threadpool_limits

_shared = False


def share_cores(processes: int) -> None:
    """Threads of numpy and torch wait for each other, so too many are far slower than too few."""
    global _shared
    if "OMP_NUM_THREADS" not in os.environ:
        threads = max(cpu_count() // processes, 1)
        os.environ["OMP_NUM_THREADS"] = str(threads)  # For libraries that are loaded later.
        _shared = True
        threadpool_limits(threads)


@contextmanager
def all_cores() -> Iterator[None]:
    """For torch, while the other processes wait for its result."""
    if not _shared:
        yield
        return
    import torch

    own = torch.get_num_threads()
    torch.set_num_threads(cpu_count())
    try:
        yield
    finally:
        torch.set_num_threads(own)
