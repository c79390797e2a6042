"""What all of Fewlabel's commands share."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

from labeling.errors import BadInput, Refusal
from labeling.models import Dataset


class FewlabelCommand(BaseCommand):
    """Sets up the embedded database as needed, and shows a refusal as a plain message."""

    requires_system_checks = []
    needs_database = True
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback",
        "--no-color", "--force-color",
    }  # fmt: skip

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.needs_database:
                _prepare_database()
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from None
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise CommandError(f"{error.strerror}: {error.filename}") from None


def add_column_options(parser: ArgumentParser) -> None:
    parser.add_argument("--kind", choices=["text", "table"], help="default: guessed")
    for role in ("id", "text", "label"):
        parser.add_argument(f"--{role}-column", metavar="C", help=f"default: the one named {role}")


def column_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in ("id_column", "text_column", "label_column")}


def find_dataset(name: str) -> Dataset | None:
    """By name or, failing that, by id."""
    found = list(Dataset.objects.filter(name=name.strip()))
    if len(found) > 1:
        ids = ", ".join(str(dataset.pk) for dataset in found)
        raise BadInput(f"Several data sets are named {name!r}. Give the id of one: {ids}.")
    if not found and name.isdecimal():
        found = list(Dataset.objects.filter(pk=int(name)))
    return found[0] if found else None


def _prepare_database() -> None:
    with FileLock(settings.HOME / "migrate.lock"):
        executor = MigrationExecutor(connection)
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        # Other machines may share a database server, so its operator says when to change it.
        if connection.vendor != "sqlite":
            raise CommandError("The database is not up to date. Run `fewlabel migrate` first.")
        call_command("migrate", verbosity=0)
