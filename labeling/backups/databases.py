"""The parts of a backup and a restore that SQLite and PostgreSQL each do their own way."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from labeling.backups.tables import Table


@contextmanager
def snapshot() -> Iterator[None]:
    """All reads inside see the database as the first one did, and nobody waits for them."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
                yield
        else:
            # `atomic` would begin IMMEDIATE, and so shut out every writer.
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                connection.connection.rollback()


def last_id(table: Table) -> int:
    """The highest ever given out, which may be that of a deleted row."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))"
            if connection.vendor == "postgresql"
            else "SELECT max(seq) FROM sqlite_sequence WHERE name = %s",
            [table._meta.db_table],
        )
        return cursor.fetchone()[0] or 0


def continue_ids(table: Table, after: int) -> None:
    """No id may return: an audit knows its evidence by the ids of answers."""
    name, after = table._meta.db_table, max(after, last_id(table))
    with connection.cursor() as cursor:
        if connection.vendor != "postgresql":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [name])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [name, after])
        elif after:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", [name, after])


def shut_others_out(tables: Iterable[Table]) -> None:
    """Until the transaction ends. SQLite's has done so from its start."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"LOCK TABLE {', '.join(table._meta.db_table for table in tables)}")


@contextmanager
def bulk_load(tables: list[Table]) -> Iterator[None]:
    """Inside `all_or_nothing`. PostgreSQL checks a new foreign key with one join, and a standing
    one with a query for each row, so the keys are dropped and made again."""
    if connection.vendor != "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA cache_size=-256000")  # The indexes fill in the order of hashes.
        yield
        connection.check_constraints()
        return
    names = [table._meta.db_table for table in tables]
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) "
            "FROM pg_constraint WHERE contype = 'f' AND conrelid = ANY(%s::regclass[])",
            [names],
        )
        keys = cursor.fetchall()
        for table, name, _ in keys:
            cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
        yield
        cursor.execute(f"ANALYZE {', '.join(names)}")
        for table, name, definition in keys:
            cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
