"""A data set's files, through Django's storage: its images, and caches that can be rebuilt."""

import logging
import pickle
from pathlib import Path
from typing import Any
from uuid import uuid4

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from labeling.models import Dataset

_PART = ".part"


def folder_of(dataset: Dataset) -> str:
    return f"datasets/{dataset.pk}"


def save_cache(name: str, value: object, *, alone: bool = False) -> None:
    """Readers see the old file or the new one. With `alone`, the rest of its folder then goes."""
    content = ContentFile(pickle.dumps(value, pickle.HIGHEST_PROTOCOL))
    part = default_storage.save(f"{name}.{uuid4().hex}{_PART}", content)
    Path(default_storage.path(part)).replace(default_storage.path(name))
    folder, _, own = name.rpartition("/")
    for other in names_in(folder) if alone else []:
        if other != own and not other.endswith(_PART):
            remove(f"{folder}/{other}")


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


def names_in(folder: str) -> list[str]:
    return _listing(folder)[1]


def remove(name: str) -> None:
    default_storage.delete(name)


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
