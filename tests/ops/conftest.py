import pytest
from django.core.management import call_command

from tests.files.samples import image, zipped
from tests.service.client import Client

AWKWARD = "tab\there\\N\r\n\\. 😀 'a' \"b\""


@pytest.fixture(autouse=True)
def _own_home(settings, tmp_path_factory):
    settings.HOME = tmp_path_factory.mktemp("home")


@pytest.fixture
def owner(transactional_db):
    return Client("owner")


@pytest.fixture
def texts(owner):
    dataset = owner.create("text", ["a", "b"])
    dataset.send([{"external_id": n, "data": {"text": f"{AWKWARD} {n}"}} for n in range(20)])
    return dataset


@pytest.fixture
def photos(owner, work):
    dataset = owner.create("image")
    dataset.load(work, zipped({"1.jpg": image("red", "JPEG", (600, 400)), "2.png": image()}))
    return dataset


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup"


@pytest.fixture
def start_afresh(settings, tmp_path_factory):
    def empty(*, files=True):
        call_command("flush", interactive=False)
        if files:
            settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")

    return empty
