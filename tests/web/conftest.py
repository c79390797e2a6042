import pytest

from labeling.services import people
from tests.web import scenes


@pytest.fixture
def owner(db, client):
    """A user whom `client` is signed in as."""
    user = people.create_user(name="first", password=scenes.PASSWORD)
    client.force_login(user)
    return user


@pytest.fixture
def tickets(owner):
    return scenes.with_texts(owner)
