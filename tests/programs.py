"""Finding the real programs that some tests start."""

import os
import shutil
from pathlib import Path

import pytest


def find_program(*names):
    """The path of the first that is installed. Without one, skip; in CI, fail."""
    # Debian keeps PostgreSQL's programs off the PATH.
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin")))]
    for name in names:
        if path := shutil.which(name, path=os.pathsep.join(folders)):
            return path
    reason = f"{names[0]} is not installed"
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)
