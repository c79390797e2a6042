import pytest

from tests.system.install import Install


@pytest.fixture
def install(tmp_path):
    with Install(tmp_path) as fresh:
        yield fresh
