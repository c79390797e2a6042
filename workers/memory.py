"""What rounds and challengers hand to one another. All of it goes when the classes change.

A file is named by what it was made from, and readers take the newest. So a slow old job that ends
after a newer one replaces nothing.
"""

import re
from typing import Any

from labeling import storage
from labeling.models import Dataset, Round
from sslcore.learner import Guest
from sslcore.learner.record import BLEND
from sslcore.loop import Memory
from sslcore.options import is_deep

_VERSION = re.compile(r"\d+-\d+")


def load_memory(dataset: Dataset) -> Memory:
    return _load(dataset, "memory") or Memory()


def save_memory(dataset: Dataset, round_: Round, memory: Memory) -> None:
    _save(dataset, "memory", round_.pk, memory)


def guest_names(dataset: Dataset) -> list[str]:
    """The methods that are fitted beside the rounds: those that joined, or a pinned deep one."""
    if dataset.method == BLEND:
        return list(dataset.challenges.filter(joined=True).values_list("method", flat=True))
    return [dataset.method] if is_deep(dataset.method) else []


def load_guests(dataset: Dataset) -> dict[str, Guest | None]:
    return {name: _load(dataset, f"guests/{name}") for name in guest_names(dataset)}


def save_guest(dataset: Dataset, guest: Guest) -> None:
    """Also removes the fits of methods that rounds no longer use."""
    version = dataset.setup_version + dataset.answers_version  # Both only ever grow.
    _save(dataset, f"guests/{guest.name}", version, guest)
    used = {guest.name, *guest_names(Dataset.objects.get(pk=dataset.pk))}
    for name in list(storage.walk(f"{storage.folder_of(dataset)}/guests")):
        if name.split("/")[-2] not in used:
            storage.remove(name)


def _save(dataset: Dataset, folder: str, version: int, value: object) -> None:
    storage.save_cache(_name(dataset, folder, (dataset.classes_version, version)), value)
    for older in _versions(dataset, folder)[:-1]:
        storage.remove(_name(dataset, folder, older))


def _load(dataset: Dataset, folder: str) -> Any:
    for newest in _versions(dataset, folder)[-1:]:
        if newest[0] == dataset.classes_version:
            return storage.load_cache(_name(dataset, folder, newest))
    return None


def _versions(dataset: Dataset, folder: str) -> list[tuple[int, ...]]:
    names = storage.names_in(f"{storage.folder_of(dataset)}/{folder}")
    return sorted(tuple(map(int, name.split("-"))) for name in names if _VERSION.fullmatch(name))


def _name(dataset: Dataset, folder: str, version: tuple[int, ...]) -> str:
    return f"{storage.folder_of(dataset)}/{folder}/{version[0]}-{version[1]}"
