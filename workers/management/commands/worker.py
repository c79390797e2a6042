import os
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from celery import signals
from django.conf import settings
from django.db import connections

from labeling.errors import BadInput
from labeling.management.base import FewlabelCommand
from labeling.services.jobs import retry_encoders
from labeling.services.workers import CPU, GPU
from workers.presence import Presence
from workers.tasks import app
from workers.threads import share_cores


class Command(FewlabelCommand):
    help = "Run background jobs from Redis, as a Celery worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        option = parser.add_argument
        option("--concurrency", type=int, default=2, help="jobs at a time on a CPU; default: 2")
        option("--gpu", action="store_true", help="run encoders and deep methods, one at a time")

    def handle(self, *, concurrency: int, gpu: bool, **options: Any) -> None:
        if not settings.REDIS_URL:
            raise BadInput("Set REDIS_URL. Without Redis, `fewlabel serve` runs the jobs itself.")
        if concurrency < 2:
            raise BadInput("--concurrency is at least 2: one process is kept free for rounds.")
        retry_encoders()
        connections.close_all()  # The forked children must each open their own.
        presence = Presence(GPU if gpu else CPU)
        signals.heartbeat_sent.connect(presence.beat)
        signals.worker_shutdown.connect(presence.leave)
        with TemporaryDirectory() as folder:
            app.conf.slow_slots = [Path(folder) / f"slot{n}" for n in range(concurrency - 1)]
            mode = self._on_gpu() if gpu else _on_cpu(concurrency, Path(folder))
            name = f"--hostname={presence.name[:8]}@%h"
            app.worker_main(["worker", name, "--without-gossip", "--without-mingle", *mode])

    def _on_gpu(self) -> list[str]:
        import torch

        if not torch.cuda.is_available():
            self.stderr.write("Torch finds no GPU here, so this worker's jobs run on the CPU.")
        # CUDA does not survive a fork. With a thread, heartbeats go on during a job.
        return [f"--queues={GPU}", "--pool=threads", "--concurrency=1"]


def _on_cpu(concurrency: int, folder: Path) -> list[str]:
    share_cores(concurrency)
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # Any GPU's memory is the GPU worker's.
    # Every CPU worker schedules sweeps. One too many does no harm, and none is a single point of
    # failure.
    beat = ["--beat", f"--schedule={folder / 'schedule'}"]
    return [f"--queues={CPU}", f"--concurrency={concurrency}", *beat]
