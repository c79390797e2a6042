"""Who may do what to a data set, and the lock that orders all writes to it."""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from django.db import connection, transaction
from django.db.models import QuerySet

from labeling.errors import Forbidden, NotFound
from labeling.models import Dataset, Member, User
from labeling.prepared import prepared

Role = Member.Role

# Whoever runs a command on the server: an admin who is not in the database.
OPERATOR = User(username="operator", is_superuser=True)
_NO_DATASET = "There is no such data set."
_RANKS = {role: rank for rank, role in enumerate(Role.values)}
_sqlite_writer = threading.RLock()


def author(user: User) -> User | None:
    return None if user is OPERATOR else user


def digest_of(secret: str) -> str:
    """What is stored in a secret's place."""
    return hashlib.sha256(secret.encode()).hexdigest()


def role_of(user: User, dataset: Dataset) -> str | None:
    if user.is_superuser:
        return Role.OWNER
    return next((role for (role,) in _role(dataset.pk, user.pk)), None)


def includes(held: str, role: str) -> bool:
    return _RANKS[held] >= _RANKS[role]


def require(user: User, dataset: Dataset, role: Member.Role) -> None:
    held = role_of(user, dataset)
    if held is None:
        raise NotFound(_NO_DATASET)
    if not includes(held, role):
        raise Forbidden(f"This needs the role of {role.value} in the data set; yours is {held}.")


def require_creator(user: User) -> None:
    """Else one invitation would give away the disk, the workers and further accounts."""
    if user.is_guest:
        raise Forbidden(
            "Your account came by an invitation, so it cannot create data sets. "
            "Whoever runs this server can allow that with `fewlabel moduser`."
        )


def get_dataset(*, user: User, dataset_id: int, role: Member.Role = Role.ANNOTATOR) -> Dataset:
    found = _dataset(dataset_id, lock=False)
    if not found:
        raise NotFound(_NO_DATASET)
    require(user, found[0], role)
    return found[0]


@contextmanager
def locked(dataset: Dataset) -> Iterator[None]:
    """A transaction in which `dataset` is fresh and nobody else writes to it or its parts.

    SQLite ignores the row lock; there the transaction itself is the lock.
    """
    with writing():
        found = _dataset(dataset.pk, lock=True)
        if not found:
            raise NotFound("The data set was deleted.")
        vars(dataset).update(vars(found[0]))
        yield


@contextmanager
def writing() -> Iterator[None]:
    """A transaction. SQLite would make those that wait for it sleep, for up to 0.1 s at a time and
    in no order, so the threads of one process queue here instead."""
    queues = connection.vendor == "sqlite" and not connection.in_atomic_block
    with _sqlite_writer if queues else nullcontext(), transaction.atomic():
        yield


@prepared
def _dataset(pk: int, *, lock: bool) -> QuerySet[Dataset]:
    found = Dataset.objects.filter(pk=pk)
    return found.select_for_update(no_key=True) if lock else found


@prepared
def _role(dataset: int, user: int) -> QuerySet[Member, tuple[str]]:
    return Member.objects.filter(dataset=dataset, user=user).values_list("role")
