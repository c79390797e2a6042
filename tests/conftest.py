import pytest

from tests.servers import Postgres


@pytest.fixture(scope="session")
def django_db_modify_db_settings(django_db_modify_db_settings):
    """Under tests/settings_postgresql.py, each test process starts a server of its own."""
    from django.conf import settings

    database = settings.DATABASES["default"]
    if "postgresql" not in database["ENGINE"]:
        yield
        return
    # A test's rows are never committed, so autovacuum would tell the planner that there are none.
    with Postgres("-c fsync=off -c autovacuum=off") as server:
        database.update(HOST="127.0.0.1", PORT=server.port)
        yield


@pytest.fixture(autouse=True)
def _own_storage(request, tmp_path_factory):
    """Ids start again in each database test, so its files must not meet an earlier test's."""
    uses_database = {"db", "transactional_db"} & set(request.fixturenames)
    if uses_database or request.node.get_closest_marker("django_db"):
        request.getfixturevalue("settings").MEDIA_ROOT = tmp_path_factory.mktemp("files")


@pytest.fixture
def work(db):
    """A function that runs all queued jobs in this process."""
    from labeling.models import Job
    from workers.work import run_job

    def run_all():
        while any(run_job(job.pk) for job in Job.objects.ready()):
            pass

    return run_all
