"""Arrays that workers hand to the web process: plain numpy files, which hold no pickles.

A file is never rewritten. A new one is stored under a new path, and only then does its row point
there, so a reader gets the old arrays or the new ones, whole.
"""

import logging
from contextlib import nullcontext
from functools import lru_cache
from uuid import uuid4

import numpy as np
from django.core.files.storage import default_storage

from labeling import storage
from labeling.models import Dataset, Job
from labeling.models.browsing import ArrayFile
from labeling.services import jobs

Arrays = dict[str, np.ndarray]

REMEMBERED_DATASETS = 4


def save_arrays(dataset: Dataset, name: str, arrays: Arrays, job: Job | None = None) -> None:
    """With a `job`, they replace nothing if it has been given to another worker."""
    folder, own = f"{storage.folder_of(dataset)}/arrays/{name}", f"{uuid4().hex}.npz"
    with storage.writing(f"{folder}/{own}") as file:
        np.savez(file, allow_pickle=False, **arrays)
    with jobs.writing(job) if job else nullcontext():
        dataset.array_files.update_or_create(
            name=name, defaults={"path": f"{folder}/{own}", "items_version": dataset.items_version}
        )
    for other in set(storage.names_in(folder)) - {own}:
        storage.remove(f"{folder}/{other}")


def load_arrays(dataset: Dataset, name: str) -> Arrays | None:
    """None if there are none yet. They are shared between requests, so leave them unchanged."""
    while file := dataset.array_files.filter(name=name).first():
        if arrays := read_arrays(file):
            return arrays
    return None


def read_arrays(file: ArrayFile) -> Arrays | None:
    """None if the file was just replaced, or is damaged and so has to be made again."""
    loaded = _loaded(file.dataset_id)
    path, arrays = loaded.get(file.name, ("", {}))
    if path != file.path:
        try:
            with default_storage.open(file.path) as stream, np.load(stream) as stored:
                arrays = dict(stored)
        except Exception as error:  # Damage to a zip file shows as any of several.
            jobs.raise_unless_own_fault(error)
            logging.getLogger(__name__).info("Forgetting %s: %r", file.path, error)
            ArrayFile.objects.filter(pk=file.pk, path=file.path).delete()
            return None
        loaded[file.name] = file.path, arrays
    return arrays


@lru_cache(maxsize=REMEMBERED_DATASETS)
def _loaded(dataset_id: int) -> dict[str, tuple[str, Arrays]]:
    return {}
