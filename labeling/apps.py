from typing import Any

from django.apps import AppConfig
from django.db import connections
from django.db.models.signals import post_migrate

_LARGE = {
    "labeling_item": ["dataset_id", "origin_id"],
    "labeling_answer": ["dataset_id", "origin_id"],
    "labeling_query": ["dataset_id"],
    "labeling_doubt": ["dataset_id"],
}


class Labeling(AppConfig):
    name = "labeling"

    def ready(self) -> None:
        post_migrate.connect(keep_plans_steady, sender=self)


def keep_plans_steady(using: str, **signal: Any) -> None:
    """Have PostgreSQL keep no statistics on which data set or import a row belongs to.

    It takes one that is newer than its statistics to have a single row. Every index that starts
    with the data set then looks as good as the right one, and a lookup may read all its items.
    Without statistics it assumes a fixed share of the table's present size.
    """
    connection = connections[using]
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        for table in _LARGE.keys() & set(connection.introspection.table_names()):
            for column in _LARGE[table]:
                cursor.execute(f"ALTER TABLE {table} ALTER {column} SET STATISTICS 0")
