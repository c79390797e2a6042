import pytest

from tests.service.conftest import owner, texts

__all__ = ["owner", "texts"]


@pytest.fixture
def other(texts):
    """An annotator's view of `texts`, where every item goes to two people."""
    texts.call("patch", "", {"overlap": 1})
    return texts.join("other")
