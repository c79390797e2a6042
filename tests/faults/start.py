"""The process that `launch` starts: it sets up an install, and prints a campaign's findings."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from tests.servers import Postgres, free_port

DISK_SIZE = "500m"


def main(mode, count, seed, small_disk):
    # A shell starts background jobs deaf to Ctrl-C, and the install's processes would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for name in list(os.environ):
        if name.startswith(("FEWLABEL_", "PG")) or name in ("DATABASE_URL", "REDIS_URL"):
            del os.environ[name]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="fewlabel-faults-")))
        (home := folder / "home").mkdir()
        if small_disk:
            subprocess.check_call(["mount", "-t", "tmpfs", "-o", f"size={DISK_SIZE}", "disk", home])
            stack.callback(subprocess.check_call, ["umount", "--lazy", home])
        os.environ.update(
            DJANGO_SETTINGS_MODULE="labeling.settings",
            FEWLABEL_HOME=str(home),
            FEWLABEL_CHALLENGERS="false",
            FEWLABEL_LOG_FORMAT="json",
        )
        postgres = stack.enter_context(Postgres(options="")) if mode == "servers" else None
        if postgres:
            os.environ["DATABASE_URL"] = postgres.url
            os.environ["REDIS_URL"] = f"redis://127.0.0.1:{free_port()}"
        django.setup()
        # These read the install's database through the models, which exist only now.
        from tests.faults.campaign import run
        from tests.faults.deployment import Deployment

        deployment = stack.enter_context(Deployment(folder, postgres, small_disk))
        try:
            deployment.set_up()
            print(json.dumps(run(deployment, count, seed)))
        except BaseException:
            print(*deployment.log.read_text().splitlines()[-30:], sep="\n", file=sys.stderr)
            raise


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))
