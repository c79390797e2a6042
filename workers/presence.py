"""Telling the service, through the database, that this worker is alive."""

import logging
import time
from contextlib import suppress
from uuid import uuid4

from django.db import DatabaseError, connection

from labeling.services import workers


class Presence:
    """No connection outlasts a call, since the process may fork."""

    def __init__(self, queue: str) -> None:
        self.name, self.queue, self.reported = uuid4().hex, queue, -float("inf")

    def beat(self, **signal: object) -> None:
        if time.monotonic() - self.reported < workers.REPORT_EVERY.total_seconds():
            return
        self.reported = time.monotonic()
        try:
            workers.report_alive(self.name, self.queue)
        except DatabaseError as error:
            logging.getLogger(__name__).warning("The worker missed a heartbeat: %s", error)
        finally:
            connection.close()

    def leave(self, **signal: object) -> None:
        with suppress(DatabaseError):  # Its silence will say the same.
            workers.report_gone(self.name)
        connection.close()
