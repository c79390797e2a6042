"""Adding items that a program hands over directly."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.db import transaction

from labeling import limits
from labeling.errors import BadInput, TooLarge
from labeling.files.layout import sample_rows
from labeling.models import Dataset, User
from labeling.services.access import Role, author, locked, require
from labeling.services.columns import Mapping, map_columns
from labeling.services.images import remove_pictures
from labeling.services.ingest import Ingestion, NewItem, ingesting

ID_COLUMN = {"name": "id", "role": "id"}


def add_items(*, user: User, dataset: Dataset, items: Sequence[NewItem]) -> dict[str, Any]:
    """Add all or none, and report how many were added, known already, and labelled."""
    require(user, dataset, Role.OWNER)
    with ingesting(dataset), locked(dataset):
        mapping, items = map_items(dataset, items)
        has_ids = any(item.external_id is not None for item in items)
        columns = [ID_COLUMN] if has_ids and not dataset.columns_with("id") else []
        origin = dataset.imports.create(author=author(user))
        ingestion = Ingestion(dataset, origin, mapping.learned, add_classes=False)
        try:
            for batch in ingestion.batches(items):
                ingestion.add(batch)
            ingestion.finish()
            report = ingestion.commit(columns + mapping.columns)
        except BaseException:
            remove_pictures(origin)
            raise
        if not report["added"] and not report["labelled"]:
            transaction.set_rollback(True)  # A retry leaves no trace and causes no round.
    return report


def map_items(dataset: Dataset, items: Sequence[NewItem]) -> tuple[Mapping, list[NewItem]]:
    """The items with their data under the data set's column names, once all are found fit."""
    if not items:
        raise BadInput("The list of items is empty.")
    if len(items) > limits.ITEMS_PER_REQUEST:
        raise TooLarge(f"Send at most {limits.ITEMS_PER_REQUEST:,} items at a time.")
    for item in items:
        if (item.picture is None) == (dataset.kind == Dataset.Kind.IMAGE):
            needs = "takes no" if item.picture else "needs an"
            raise BadInput(f'{item.where}: a data set of the kind {dataset.kind} {needs} "image".')
    names = list(dict.fromkeys(name for item in items for name in item.data))
    sample = [item.data for item in items[: sample_rows(names)]]
    mapping = map_columns(dataset, names, sample, id_column="", label_column="")
    return mapping, [_mapped(item, mapping) for item in items]


def _mapped(item: NewItem, mapping: Mapping) -> NewItem:
    try:
        data = mapping.data_of(item.data)
    except BadInput as error:
        raise BadInput(f"{item.where}: {error}") from None
    if mapping.features and not any(name in data for name in mapping.features):
        raise BadInput(f"{item.where}: its data has no {mapping.features[0]!r}.")
    return replace(item, data=data)
