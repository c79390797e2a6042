"""Who may do what to a data set, and the lock that orders all writes to it."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction

from labeling.errors import Forbidden, NotFound
from labeling.models import Dataset, Member, User

Role = Member.Role

# Whoever runs a command on the server: an admin who is not in the database.
OPERATOR = User(username="operator", is_superuser=True)


def author(user: User) -> User | None:
    return None if user is OPERATOR else user


def role_of(user: User, dataset: Dataset) -> str | None:
    if user.is_superuser:
        return Role.OWNER
    return dataset.members.filter(user=user).values_list("role", flat=True).first()


def require(user: User, dataset: Dataset, role: Member.Role) -> None:
    held = role_of(user, dataset)
    if held is None:
        raise NotFound("There is no such data set.")
    if Role.values.index(held) < Role.values.index(role):
        raise Forbidden(f"This needs the role of {role.value} in the data set; yours is {held}.")


def get_dataset(*, user: User, dataset_id: int) -> Dataset:
    dataset = Dataset.objects.open_to(user).filter(pk=dataset_id).first()
    if dataset is None:
        raise NotFound("There is no such data set.")
    return dataset


@contextmanager
def locked(dataset: Dataset) -> Iterator[None]:
    """A transaction in which `dataset` is fresh and nobody else writes to it or its parts.

    SQLite ignores the row lock; there the transaction itself is the lock.
    """
    with transaction.atomic():
        try:
            dataset.refresh_from_db(from_queryset=Dataset.objects.select_for_update(no_key=True))
        except Dataset.DoesNotExist:
            raise NotFound("The data set was deleted.") from None
        yield
