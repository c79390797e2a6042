"""A data set's files, through Django's storage: its images, and caches that can be rebuilt."""

import logging
import pickle
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from labeling.models import Dataset


def folder_of(dataset: Dataset) -> str:
    return f"datasets/{dataset.pk}"


def save_cache(name: str, value: object, *, alone: bool = False) -> None:
    """With `alone`, it replaces everything else in its folder."""
    if alone:
        remove_all(name.rpartition("/")[0])
    default_storage.delete(name)
    default_storage.save(name, ContentFile(pickle.dumps(value, pickle.HIGHEST_PROTOCOL)))


def load_cache(name: str) -> Any:
    """What `save_cache` stored. None if it is missing, cut short, or from other library versions.

    Only workers write these files; nothing a user uploads is ever unpickled.
    """
    if not default_storage.exists(name):
        return None
    try:
        with default_storage.open(name) as file:
            return pickle.loads(file.read())
    except Exception as error:
        logging.getLogger(__name__).warning("Rebuilding %s: %r", name, error)
        return None


def remove_all(folder: str) -> None:
    folders, names = _listing(folder)
    for inner in folders:
        remove_all(f"{folder}/{inner}")
    for name in names:
        default_storage.delete(f"{folder}/{name}")
    default_storage.delete(folder)


def _listing(folder: str) -> tuple[list[str], list[str]]:
    try:
        return default_storage.listdir(folder)
    except FileNotFoundError:
        return [], []
