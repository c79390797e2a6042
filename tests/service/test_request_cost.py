"""What a lease and an answer ask of the database."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from labeling.models import Dataset, Item, Query
from labeling.services import answers, queries


def statements_of(call):
    with CaptureQueriesContext(connection) as captured:
        call()
    return [each["sql"] for each in captured if "SAVEPOINT" not in each["sql"]]


@pytest.mark.parametrize("count", [1, 10])
@pytest.mark.parametrize("ranked", [False, True])
def test_a_lease_takes_the_same_few_statements_for_any_count(texts, ranked, count):
    dataset = Dataset.objects.get()
    if ranked:
        shown = [[dataset.classes.first().pk, 0.5]]
        items = dataset.items.all()
        queries.replace_queue(
            dataset, [Query(item=i, group=i.group, suggestions=shown) for i in items]
        )
    assert len(statements_of(lambda: texts.queries(count))) == 11


def test_an_answer_takes_few_statements(texts, owner):
    (query,) = texts.queries(1)
    assert len(statements_of(lambda: owner.answer(query, "a"))) == 12


def steps_of(call):
    """SQLite's own count of its work, which unlike a time is the same in every run."""
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(1), 10)
    call()
    connection.connection.set_progress_handler(None, 0)
    return len(steps)


def test_the_work_does_not_grow_with_items_answers_or_skips(texts, owner):
    if connection.vendor != "sqlite":
        pytest.skip("It counts SQLite's steps.")
    dataset = Dataset.objects.get()

    def label_five():
        for _ in range(5):
            (query,) = queries.lease_queries(user=owner.user, dataset=dataset, count=1)
            answers.answer_query(user=owner.user, query_id=query.pk, label="a")

    small = steps_of(label_five)
    texts.send([{"data": {"text": f"open {n}"}} for n in range(2000)])
    texts.send([{"data": {"text": f"done {n}"}, "label": "a"} for n in range(2000)])
    first = dataset.items.filter(source="open").order_by("group")[:100]
    past = [("skipped", first), ("answered", dataset.items.filter(source="human"))]
    Query.objects.bulk_create(
        Query(dataset=dataset, item=item, group=item.group, state=state, user=owner.user)
        for state, items in past
        for item in items
    )
    assert steps_of(label_five) < 1.5 * small
    left = list(dataset.items.filter(source="open", queries=None).values_list("id", flat=True))
    Item.objects.filter(source="open").exclude(pk__in=left[:20]).update(source="accepted")
    assert steps_of(label_five) < 1.5 * small


def test_postgresql_does_not_take_a_new_data_set_for_empty(texts, owner):
    if connection.vendor != "postgresql":
        pytest.skip("It is about PostgreSQL's statistics.")
    connection.cursor().execute("ANALYZE labeling_item")
    new = owner.create("text", "ab")
    new.send([{"data": {"text": f"text {n}"}} for n in range(10_000)])
    assert "item_group" in Item.objects.filter(dataset=new.id, group=0).explain()
    assert " rows=1 " not in Item.objects.filter(dataset=new.id).explain()
