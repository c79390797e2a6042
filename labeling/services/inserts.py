"""Inserting many rows at the database's own pace. Model instances would cost four times as much."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection, models


def insert_rows(like: models.Model, fields: Sequence[str], rows: Iterable[tuple[Any, ...]]) -> None:
    """`rows` hold `fields` as the database takes them; every other field is that of `like`."""
    meta = like._meta
    shared = {
        field.column: value
        for field in meta.concrete_fields
        if field.attname not in fields
        and (value := field.get_db_prep_save(field.pre_save(like, True), connection)) is not None
    }
    columns = {field.attname: field.column for field in meta.concrete_fields}
    names = [*(columns[name] for name in fields), *shared]
    quote = connection.ops.quote_name
    target = f"{quote(meta.db_table)} ({', '.join(quote(str(name)) for name in names)})"
    rest = tuple(shared.values())
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row + rest)
        else:
            statement = f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(names))})"
            cursor.executemany(statement, [row + rest for row in rows])
