"""Deleting a data set: out of sight at once, then its files and rows, a few at a time."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from labeling import storage
from labeling.models import Dataset, User
from labeling.services.access import Role, locked, require, writing
from labeling.services.labels import chunks

# Up to this many items and answers go before the request is answered; a worker takes more.
AT_ONCE = 5_000
ROWS_A_TURN = 500


def delete_dataset(*, user: User, dataset: Dataset) -> None:
    require(user, dataset, Role.OWNER)
    with locked(dataset):
        dataset.deleted = True
        dataset.save(update_fields=["deleted"])
        for rows in dataset.jobs, dataset.webhooks, dataset.invitations, dataset.members:
            rows.all().delete()
    if not any(rows.all()[AT_ONCE:].exists() for rows in (dataset.items, dataset.answers)):
        _purge(dataset)


def sweep() -> None:
    """Also finishes what a killed process had begun."""
    for dataset in Dataset.with_deleted.filter(deleted=True):
        _purge(dataset)


def _purge(dataset: Dataset) -> None:
    for upload in dataset.imports.exclude(file=""):
        upload.file.delete(save=False)
    storage.remove_all(storage.folder_of(dataset))
    for rows in dataset.doubts, dataset.answers, dataset.queries, dataset.items:
        for ids in chunks(sorted(rows.values_list("id", flat=True)), ROWS_A_TURN):
            with _turn(dataset):
                rows.model._base_manager.filter(pk__in=ids).only("id").delete()
    with _turn(dataset):
        Dataset.with_deleted.filter(pk=dataset.pk).delete()


@contextmanager
def _turn(dataset: Dataset) -> Iterator[None]:
    """Then leave SQLite's writer alone for as long, or those who wait would never find it free."""
    with writing():
        Dataset.with_deleted.filter(pk=dataset.pk).update(deleted=True)  # Locks other sweeps out.
        started = time.monotonic()
        yield
    time.sleep(time.monotonic() - started)
