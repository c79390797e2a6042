"""Data sets in the states that the pages show, built through the services."""

import numpy as np

from labeling.services import answers, datasets, items, people, queries
from labeling.services.ingest import NewItem

PASSWORD = "plum-kettle-41"
TICKETS = [
    "I was charged twice this month",
    "The parcel never arrived",
    "Please refund the second invoice",
    "The courier left it in the rain",
    "My card was declined at checkout",
    "Tracking has not moved for a week",
]


def member(dataset, role):
    user = people.create_user(name=role, password=PASSWORD)
    dataset.members.create(user=user, role=role)
    return user


def with_rows(owner, kind, rows, classes):
    dataset = datasets.create_dataset(user=owner, name="Tickets", kind=kind, classes=classes)
    new = [NewItem(f"Item {at}", at, row) for at, row in enumerate(rows)]
    items.add_items(user=owner, dataset=dataset, items=new)
    return dataset


def with_texts(owner, texts=TICKETS, classes=("billing", "delivery")):
    return with_rows(owner, "text", [{"text": text} for text in texts], classes)


def two_clusters(owner):
    """Rows with an even id are `left`, and far from the others."""
    points = np.random.default_rng(0).normal(size=(1200, 2))
    points[1::2] += 12
    rows = [{"x": x, "y": y} for x, y in points.round(4).tolist()]
    return with_rows(owner, "table", rows, ["left", "right"])


def answer_until(reached, dataset, user, work):
    """Label `two_clusters` truthfully, with rounds in between."""
    for _ in range(40):
        work()
        dataset.refresh_from_db()
        if reached(dataset):
            return dataset
        for query in queries.lease_queries(user=user, dataset=dataset, count=20):
            label = "right" if query.item.external_id % 2 else "left"
            answers.answer_query(user=user, query_id=query.pk, label=label)
    raise AssertionError("The data set never reached that state.")


def certified(owner, work):
    return answer_until(lambda each: each.accepted_count, two_clusters(owner), owner, work)
