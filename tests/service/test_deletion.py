import pytest
from django.apps import apps
from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeling.models import Dataset, Item, Token, User
from labeling.services import deletion
from tests.service.world import World


def rows():
    ours = set(apps.get_app_config("labeling").get_models()) - {User, Token}
    return {model.__name__: model._base_manager.count() for model in ours}


@pytest.fixture
def large(monkeypatch):
    monkeypatch.setattr(deletion, "AT_ONCE", 10)
    monkeypatch.setattr(deletion, "ROWS_A_TURN", 6)


def test_a_large_data_set_goes_in_turns_and_leaves_no_row_or_file(texts, settings, large):
    World(texts)
    texts.upload("text\nwaiting")
    texts.call("delete", status=204)
    assert Item.objects.exists() and not Dataset.objects.exists()
    with CaptureQueriesContext(connection) as statements:
        deletion.sweep()
    assert sum('DELETE FROM "labeling_item"' in each["sql"] for each in statements) == 4
    assert not any(rows().values())
    folders = "datasets", "uploads"
    assert not [path for name in folders for path in settings.MEDIA_ROOT.glob(f"{name}/*")]


def test_a_deletion_that_was_cut_short_is_finished_and_spares_other_data_sets(
    texts, owner, large, monkeypatch
):
    texts.client.answer(texts.queries(1)[0], "a")
    before, doomed = rows(), owner.create("text", "ab")
    doomed.send([{"data": {"text": f"text {n}"}, "label": "a"} for n in range(20)])
    doomed.call("delete")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(deletion.time, "sleep", lambda seconds: 1 / 0)
        deletion.sweep()
    assert rows() != before
    deletion.sweep()
    assert rows() == before
