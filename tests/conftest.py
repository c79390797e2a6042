import pytest


@pytest.fixture(autouse=True)
def _own_storage(request, tmp_path_factory):
    """Ids start again in each database test, so its files must not meet an earlier test's."""
    uses_database = {"db", "transactional_db"} & set(request.fixturenames)
    if uses_database or request.node.get_closest_marker("django_db"):
        request.getfixturevalue("settings").MEDIA_ROOT = tmp_path_factory.mktemp("files")


@pytest.fixture
def work(db):
    """A function that runs all queued jobs in this process."""
    from workers.work import run_next

    def run_all():
        while run_next():
            pass

    return run_all
