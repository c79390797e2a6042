from typing import Any

from django.core.management import CommandError
from django.core.management.commands import migrate
from django.db import OperationalError, connection

from labeling import schema
from labeling.errors import Refusal


class Command(migrate.Command):
    help = "Bring the tables up to date. If that fails, they stay as the last version left them."

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            with schema.all_or_nothing():
                schema.refuse_newer_tables()
                super().handle(*args, **options)
        except Refusal as refusal:
            raise CommandError(str(refusal)) from None
        except OperationalError as error:
            raise CommandError(f"Nothing was changed, since the database failed: {error}") from None

    def migration_progress_callback(
        self, action: str, migration: Any = None, fake: bool = False
    ) -> None:
        # PostgreSQL alters no table whose rows have checks outstanding.
        if action == "apply_success" and connection.vendor == "postgresql":
            connection.check_constraints()
        super().migration_progress_callback(action, migration, fake)
