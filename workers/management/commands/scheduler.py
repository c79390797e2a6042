import threading
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from labeling.management.base import FewlabelCommand
from labeling.services.workers import SCHEDULER
from workers.processes import exit_on_sigterm
from workers.scheduler import scheduler


class Command(FewlabelCommand):
    help = (
        "Queue the jobs of dead workers again, retry webhooks and clear up. "
        "Every worker does so too; this goes on when none is left. Any number may run."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--alive-file",
            type=Path,
            metavar="PATH",
            help="for a health check: touched every 5 seconds while the database answers",
        )

    def handle(self, **options: Any) -> None:
        self.stdout.write("Keeping the schedule (Ctrl-C stops it).")
        with self.scheduled(SCHEDULER, options["alive_file"]):
            threading.Event().wait()

    @contextmanager
    def scheduled(self, queue: str, alive_file: Path | None) -> Iterator[str]:
        self.stdout.flush()
        exit_on_sigterm()
        with suppress(KeyboardInterrupt), scheduler(queue, alive_file) as name:
            yield name
