"""Data sets in the states that the pages show, built through the services."""

import io

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from PIL import Image

from labeling.files.pictures import read_picture
from labeling.services import answers, datasets, items, people, queries
from labeling.services.ingest import NewItem
from labeling.web import urls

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


def with_images(owner, side=8):
    dataset = datasets.create_dataset(user=owner, name="Greys", kind="image", classes=["0", "1"])
    new = []
    for grey in range(4):
        png = io.BytesIO()
        Image.new("L", (side, side), 60 * grey).save(png, "PNG")
        new.append(NewItem("", grey, {}, picture=read_picture(png.getvalue())))
    items.add_items(user=owner, dataset=dataset, items=new)
    return dataset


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


def upload(content):
    return SimpleUploadedFile("rows.csv", content.encode())


def addresses(dataset, **parts):
    """Every page of a data set, so that a new one is checked without being listed."""
    rows = {"class": dataset.classes, "item": dataset.items, "certificate": dataset.certificates}
    parts |= {f"{name}_id": each.first().pk for name, each in rows.items() if each.exists()}
    return {route.name: _address(route, parts, dataset_id=dataset.pk) for route in urls.dataset}


def site_addresses(**parts):
    return [_address(route, parts) for route in urls.urlpatterns if hasattr(route, "name")]


def _address(route, parts, **outer):
    own = {name: parts.get(name, 999) for name in route.pattern.converters}
    return reverse(route.name, kwargs=outer | own)
