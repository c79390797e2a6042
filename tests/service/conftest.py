import pytest

from tests.service.client import Client


@pytest.fixture
def owner(db):
    return Client("owner")


@pytest.fixture
def texts(owner):
    """A data set of twenty texts, t0 to t19, with the classes a and b."""
    dataset = owner.create("text", ["a", "b"])
    dataset.send([{"external_id": f"t{n}", "data": {"text": f"text {n}"}} for n in range(20)])
    return dataset
