import pytest

from tests.servers import Postgres
from tests.system.install import Install


@pytest.fixture
def install(tmp_path):
    with Install(tmp_path) as fresh:
        yield fresh


@pytest.fixture
def database_url():
    with Postgres() as server:
        yield server.url
