"""Many rows or keys at the database's own pace. Through the ORM they cost several times as much."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from django.db import connection, models
from django.db.models.expressions import RawSQL

from labeling.files.values import compact_json

# Fewer cost little under any plan.
MANY_ROWS = 500


def among(numbers: list[int]) -> RawSQL:
    """For an `__in` filter of any length. They go as one parameter."""
    listed = compact_json(numbers).decode()
    if connection.vendor == "postgresql":
        return RawSQL("SELECT unnest(%s::bigint[])", [f"{{{listed[1:-1]}}}"])
    return RawSQL("SELECT value FROM json_each(%s)", [listed])


def insert_rows(like: models.Model, fields: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """`rows` hold `fields` as the database takes them; every other field is that of `like`."""
    if not rows:
        return
    given = dict(zip(fields, zip(*rows, strict=True), strict=True))
    columns: dict[str, Any] = {}
    for field in like._meta.concrete_fields:
        values: Iterable[Any]
        if field.attname in given:
            values, empty = given[field.attname], given[field.attname].count(None) == len(rows)
        else:
            value = field.get_db_prep_save(field.pre_save(like, True), connection)
            values, empty = repeat(value), value is None
        if not empty:
            columns[connection.ops.quote_name(str(field.column))] = values
    target = f"{connection.ops.quote_name(like._meta.db_table)} ({', '.join(columns)})"
    insert_into(target, list(zip(*columns.values(), strict=False)))
    if connection.vendor == "postgresql" and len(rows) >= MANY_ROWS:
        _correct_statistics(like._meta.db_table, len(rows))


def insert_into(target: str, rows: list[tuple[Any, ...]]) -> None:
    """`target` is a table, with or without a list of its columns."""
    (_copy if connection.vendor == "postgresql" else _insert)(target, rows)


def _correct_statistics(table: str, added: int) -> None:
    """After a large deletion PostgreSQL may take a table to be empty, however it has filled since.

    It then joins by scanning it again for every row, and autovacuum notices a minute too late.
    """
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT relpages > 0 AND reltuples < %s FROM pg_class WHERE oid = %s::regclass",
            [added, table],
        )
        if cursor.fetchone()[0]:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")


def _copy(target: str, rows: list[tuple[Any, ...]]) -> None:
    with (
        connection.cursor() as cursor,
        connection.wrap_database_errors,
        cursor.copy(f"COPY {target} FROM STDIN") as copy,
    ):
        for row in rows:
            copy.write_row(row)


def _insert(target: str, rows: list[tuple[Any, ...]]) -> None:
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(rows[0]))})", rows
        )
