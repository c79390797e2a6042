"""Locks that end with their process, and so tell at once whether a job is still being worked on.

Unlike a heartbeat, a lock needs no clock, no write and no thread that a busy process could starve.
PostgreSQL's belong to the connection. SQLite has all its users on one machine, where files serve.
"""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db import Error, connection
from filelock import FileLock, Timeout


@contextmanager
def holding() -> Iterator[int]:
    """A new lock's key."""
    key = secrets.randbits(63)
    if connection.vendor == "postgresql":
        _select("pg_advisory_lock(%s)", key)
        try:
            yield key
        finally:
            with suppress(Error):  # It went with the connection.
                _select("pg_advisory_unlock(%s)", key)
    else:
        try:
            with FileLock(_file(key)):
                yield key
        finally:
            _file(key).unlink(missing_ok=True)


def held(keys: Iterable[int]) -> set[int]:
    if connection.vendor != "postgresql":
        return set(filter(_file_is_locked, keys))
    return set(keys).intersection(
        _select("(classid::bigint << 32) | objid::bigint FROM pg_locks WHERE locktype = 'advisory'")
    )


def all_dropped_since(moment: datetime) -> bool:
    """Whether the database has restarted, which ends the locks of living processes too."""
    return connection.vendor == "postgresql" and _select("pg_postmaster_start_time()")[0] > moment


def _select(what: str, *values: int) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {what}", values)
        return [row[0] for row in cursor.fetchall()]


def _file(key: int) -> Path:
    return Path(f"{connection.settings_dict['NAME']}-jobs") / str(key)


def _file_is_locked(key: int) -> bool:
    try:
        with FileLock(_file(key), blocking=False):
            pass
    except Timeout:
        return True
    _file(key).unlink(missing_ok=True)
    return False
