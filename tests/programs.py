"""Finding the real programs that some tests start."""

import os
import shutil
import sys
from pathlib import Path

import pytest


def find_program(*names):
    """The path of the first that is installed. Without one, skip; in CI, fail."""
    # Debian keeps PostgreSQL's programs off the PATH, and so does Docker its Compose plugin.
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
    plugins = [Path(sys.prefix, "compose/bin"), *Path("/usr").glob("lib*/docker/cli-plugins")]
    folders = [*map(str, plugins), os.environ["PATH"], *map(str, postgres)]
    for name in names:
        if path := shutil.which(name, path=os.pathsep.join(folders)):
            return path
    reason = f"{names[0]} is not installed"
    if os.environ.get("CI") == "true":
        pytest.fail(reason)
    pytest.skip(reason)
