import os
from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from labeling.errors import BadInput
from labeling.models import Job
from labeling.services.jobs import retry_encoders
from labeling.services.workers import CPU, GPU
from workers.management.commands import scheduler
from workers.tasks import cpu_queues, supervise

FEWEST = len(Job.Lane)


class Command(scheduler.Command):
    help = "Run background jobs from Redis, as a Celery worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        option = parser.add_argument
        option(
            "--concurrency",
            type=int,
            default=FEWEST,
            help=f"jobs at a time on a CPU; default and least: {FEWEST}, one for each lane",
        )
        option("--gpu", action="store_true", help="run encoders and deep methods, one at a time")

    def handle(self, **options: Any) -> None:
        concurrency, gpu = options["concurrency"], options["gpu"]
        if not settings.REDIS_URL:
            raise BadInput("Set REDIS_URL. Without Redis, `fewlabel serve` runs the jobs itself.")
        retry_encoders()
        if gpu:
            self._check_gpu()
        else:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""  # Any GPU's memory is the GPU worker's.
        kind, queues = (GPU, [[GPU]]) if gpu else (CPU, cpu_queues(concurrency))
        self.stdout.write(f"Running jobs, {len(queues)} at a time (Ctrl-C stops it).")
        with self.scheduled(kind, options["alive_file"]) as worker:
            supervise(queues, worker)

    def _check_gpu(self) -> None:
        import torch

        if not torch.cuda.is_available():
            self.stderr.write("Torch finds no GPU here, so this worker's jobs run on the CPU.")
