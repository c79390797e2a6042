"""What rounds and challengers hand to one another. All of it goes when the classes change."""

from labeling import storage
from labeling.models import Dataset
from sslcore.learner import Guest
from sslcore.learner.record import BLEND
from sslcore.loop import Memory
from sslcore.options import is_deep


def load_memory(dataset: Dataset) -> Memory:
    return storage.load_cache(_name(dataset, "memory")) or Memory()


def save_memory(dataset: Dataset, memory: Memory) -> None:
    storage.save_cache(_name(dataset, "memory"), memory, alone=True)


def guest_names(dataset: Dataset) -> list[str]:
    """The methods that are fitted beside the rounds: those that joined, or a pinned deep one."""
    if dataset.method == BLEND:
        return list(dataset.challenges.filter(joined=True).values_list("method", flat=True))
    return [dataset.method] if is_deep(dataset.method) else []


def load_guests(dataset: Dataset) -> dict[str, Guest | None]:
    names = guest_names(dataset)
    return {name: storage.load_cache(_name(dataset, f"guests/{name}")) for name in names}


def save_guest(dataset: Dataset, guest: Guest) -> None:
    storage.save_cache(_name(dataset, f"guests/{guest.name}"), guest, alone=True)


def _name(dataset: Dataset, folder: str) -> str:
    return f"{storage.folder_of(dataset)}/{folder}/{dataset.classes_version}"
