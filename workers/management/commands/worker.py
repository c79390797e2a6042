from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.db import connections

from labeling.errors import BadInput
from labeling.management.base import FewlabelCommand
from workers.tasks import app


class Command(FewlabelCommand):
    help = "Run background jobs from Redis, as a Celery worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--concurrency", type=int, default=2, help="jobs at a time; default: 2")

    def handle(self, *, concurrency: int, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise BadInput("Set REDIS_URL. Without Redis, `fewlabel serve` runs the jobs itself.")
        connections.close_all()  # The forked children must each open their own.
        # Every worker schedules sweeps. One too many does no harm, and none is a single point
        # of failure.
        with TemporaryDirectory() as folder:
            schedule = Path(folder) / "schedule"
            app.worker_main(
                ["worker", f"--concurrency={concurrency}", "--beat", f"--schedule={schedule}"]
            )
