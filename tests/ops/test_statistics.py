import pytest
from django.db import connection

pytestmark = pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite keeps none.")


def test_an_import_corrects_statistics_that_take_its_tables_to_be_empty(texts):
    """With those, PostgreSQL reads a whole table again for each row of the next batch."""
    texts.send([{"data": {"text": "first"}, "label": "a"}])
    tables = "relname IN ('labeling_item', 'labeling_answer')"
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE pg_class SET reltuples = 0, relpages = 5 WHERE {tables}")
        texts.send([{"data": {"text": f"new {n}"}, "label": "a"} for n in range(600)])
        cursor.execute(f"SELECT reltuples FROM pg_class WHERE {tables} ORDER BY relname")
        assert cursor.fetchall() == [(601,), (621,)]
