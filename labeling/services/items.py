"""Adding items that a program hands over directly, and reading an item's image."""

from collections.abc import Sequence
from dataclasses import replace

from django.core.files import File
from django.db import transaction

from labeling import limits
from labeling.errors import BadInput, NotFound, TooLarge
from labeling.models import Dataset, Item, User
from labeling.services.access import Role, author, locked, require
from labeling.services.columns import map_columns
from labeling.services.imports import SAMPLE_ROWS
from labeling.services.ingest import Ingestion, NewItem
from labeling.services.labels import chunks

ID_COLUMN = {"name": "id", "role": "id"}


def add_items(*, user: User, dataset: Dataset, items: Sequence[NewItem]) -> dict[str, int]:
    """Add all or none, and report how many were added, known already, and labelled."""
    require(user, dataset, Role.OWNER)
    if not items:
        raise BadInput("The list of items is empty.")
    if len(items) > limits.ITEMS_PER_REQUEST:
        raise TooLarge(f"Send at most {limits.ITEMS_PER_REQUEST:,} items at a time.")
    with locked(dataset):
        has_ids = any(item.external_id is not None for item in items)
        columns = [ID_COLUMN] if has_ids and not dataset.columns_with("id") else []
        features: list[str] = []
        if not all(item.png for item in items):
            names = list(dict.fromkeys(name for item in items for name in item.data))
            sample = [item.data for item in items[:SAMPLE_ROWS]]
            mapping = map_columns(dataset, names, sample, id_column="", label_column="")
            items = [replace(item, data=mapping.data_of(item.data)) for item in items]
            features, columns = mapping.features, columns + mapping.columns
            for item in items:
                if not any(name in item.data for name in features):
                    raise BadInput(f"{item.where}: its data has no {features[0]!r}.")
        origin = dataset.imports.create(author=author(user))
        ingestion = Ingestion(dataset, origin, features, add_classes=False)
        for chunk in chunks(items):
            ingestion.add(chunk)
        report = ingestion.commit(columns)
        if not report["added"] and not report["labelled"]:
            transaction.set_rollback(True)  # A retry leaves no trace and causes no round.
    return report


def open_image(*, user: User, item_id: int) -> File:
    mine = Item.objects.visible().filter(dataset__in=Dataset.objects.open_to(user))
    item = mine.exclude(image="").filter(pk=item_id).first()
    if item is None:
        raise NotFound("There is no such image.")
    return item.image.open()
