import pytest

from labeling.files.readers import read_table
from labeling.files.table import Hints


@pytest.fixture(scope="session")
def open_table(tmp_path_factory):
    """Opens text or bytes as an upload, whose stored file has no extension."""
    path = tmp_path_factory.mktemp("files") / "upload"

    def open_table(content, name="items.csv", **hints):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, name, Hints(**hints))

    return open_table


@pytest.fixture(scope="session")
def read(open_table):
    return lambda *args, **hints: [row.values for row in open_table(*args, **hints).rows()]
