"""Making files outlast a power cut."""

import errno
import os
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# A file system serves the flushes that wait together with one write of its journal.
AT_ONCE = 16


def flush(files: Collection[Path], top: Path) -> None:
    """Their contents, and their names in every folder from `top` down."""
    folders = {each for file in files for each in file.parents if each.is_relative_to(top)}
    if os.name != "posix":  # Windows opens no folder.
        folders = set()
    with ThreadPoolExecutor(AT_ONCE) as threads:
        list(threads.map(_flush, [*files, *folders]))


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network file systems flush no folder.
            raise
    finally:
        os.close(descriptor)
