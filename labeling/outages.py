"""Telling a passing failure of the database, the disk or the network from a fault of the work."""

import errno
import sqlite3

from django import db

_ERRNOS = {errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.EROFS, errno.ESTALE, errno.ENFILE}
_SQLITE_CODES = {
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_READONLY,
}
# Lost connection, read-only standby, deadlock, no resources, lock timeout, shutdown, I/O error.
_SQLSTATES = ("08", "25006", "40", "53", "55P03", "57P", "58")


def is_outage(error: BaseException | None) -> bool:
    """Clearing up after an outage often fails too, so like errors that led to this one count."""
    while isinstance(error, db.Error | sqlite3.Error | OSError):
        if _is_outage(error):
            return True
        error = error.__cause__ or error.__context__
    return False


def _is_outage(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return isinstance(error, ConnectionError) or error.errno in _ERRNOS
    if isinstance(error, sqlite3.Error):
        return getattr(error, "sqlite_errorcode", 0) & 0xFF in _SQLITE_CODES
    if isinstance(error, db.Error) and hasattr(driver := error.__cause__, "sqlstate"):
        if state := getattr(driver, "sqlstate", None):
            return bool(state.startswith(_SQLSTATES))
        return isinstance(error, db.OperationalError)  # No server answered.
    return False
