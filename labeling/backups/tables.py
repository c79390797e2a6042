"""A table's rows as Arrow batches, which mean the same for SQLite and for PostgreSQL."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import pyarrow as pa
from django.apps import apps
from django.db import connection, models
from django.db.models.functions import Cast

from labeling.models import Worker
from labeling.models.browsing import ArrayFile
from labeling.models.learning import ModelFile
from labeling.models.rounds import Candidate
from labeling.services.inserts import insert_rows

Table = type[models.Model]

# These point to caches and processes, which a restored install makes anew.
LEFT_OUT = (ArrayFile, Candidate, ModelFile, Worker)
BATCH_ROWS = 2_000
_TYPES: dict[Any, pa.DataType] = {
    models.IntegerField: pa.int64(),
    models.ForeignKey: pa.int64(),
    models.BooleanField: pa.bool_(),
    models.FloatField: pa.float64(),
    models.DateTimeField: pa.timestamp("us", "UTC"),
    models.BinaryField: pa.large_binary(),
}


def kept_tables() -> list[Table]:
    return [each for each in apps.get_app_config("labeling").get_models() if each not in LEFT_OUT]


def schema_of(table: Table) -> pa.Schema:
    """Whatever has no type of its own, such as JSON, goes as the text that the database holds."""
    return pa.schema([(field.attname, _type_of(field)) for field in table._meta.concrete_fields])


def read_batches(table: Table) -> Iterator[pa.RecordBatch]:
    schema = schema_of(table)
    columns = [
        Cast(column.name, models.TextField()) if column.type == pa.large_string() else column.name
        for column in schema
    ]
    size = 1 if pa.large_binary() in schema.types else BATCH_ROWS
    rows = table._base_manager.order_by("pk").values_list(*columns).iterator(size)
    while batch := list(islice(rows, size)):
        yield pa.record_batch(list(zip(*batch, strict=True)), schema)


def insert_batch(table: Table, batch: pa.RecordBatch) -> None:
    columns = []
    for field, column in zip(table._meta.concrete_fields, batch.columns, strict=True):
        values = column.to_pylist()
        if isinstance(field, models.DateTimeField | models.UUIDField):
            values = [field.get_db_prep_save(value, connection) for value in values]
        columns.append(values)
    insert_rows(table(), batch.schema.names, list(zip(*columns, strict=True)))


def _type_of(field: models.Field) -> pa.DataType:
    known = (kind for family, kind in _TYPES.items() if isinstance(field, family))
    return next(known, pa.large_string())
