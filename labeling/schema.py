"""Which version's tables the database has, and changing them in one transaction."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.apps.registry import Apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from labeling.errors import Conflict

APP = "labeling"


def applied() -> list[str]:
    """The names of the migrations, oldest first."""
    recorded = MigrationRecorder(connection).applied_migrations()
    return sorted(name for app, name in recorded if app == APP)


def are_known(migrations: Iterable[str]) -> bool:
    shipped = MigrationLoader(None).disk_migrations
    return all((APP, name) in shipped for name in migrations)


def refuse_newer_tables() -> None:
    if not are_known(applied()):
        raise Conflict(
            "A newer version of Fewlabel has upgraded this database. Install that version, or "
            "restore an earlier backup into an empty install."
        )


def prepare_database() -> None:
    with FileLock(settings.HOME / "migrate.lock"):
        refuse_newer_tables()
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        # Other machines may share a database server, so its operator says when to change it.
        if connection.vendor != "sqlite":
            raise Conflict("The database is not up to date. Run `fewlabel migrate` first.")
        migrate()


def migrate(*target: str) -> None:
    call_command("migrate", *target, verbosity=0)


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """A transaction in which tables may change. In it, SQLite checks foreign keys only if asked."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


@contextmanager
def rewound_to(migration: str) -> Iterator[Apps]:
    """For an empty install, inside `all_or_nothing`: the models and tables as they were then.

    What the block puts into them goes through the later migrations, as in an upgrade.
    """
    loader, latest = MigrationLoader(None), applied()[-1]
    if migration != latest:
        # Going backwards would need every migration to be reversible.
        with connection.schema_editor() as editor:
            for model in loader.project_state().apps.get_app_config(APP).get_models():
                editor.delete_model(model)
        MigrationRecorder(connection).migration_qs.filter(app=APP).delete()
        migrate(APP, migration)
    yield loader.project_state((APP, migration)).apps
    if migration != latest:
        migrate()
