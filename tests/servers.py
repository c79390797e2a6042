"""Throwaway PostgreSQL, Redis and S3 servers on loopback. Each runs inside its `with` block."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.programs import find_program


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def listening(command, port, **options):
    """Run a server, once it takes connections."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet | options) as process:
        try:
            deadline = time.monotonic() + 120
            while not _takes_connections(port):
                assert process.poll() is None and time.monotonic() < deadline, f"{command} failed."
                time.sleep(0.05)
            yield process
        finally:
            process.terminate()


def _takes_connections(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Postgres:
    """With a `password`, it has a database `fewlabel` that asks for it, as the official image."""

    def __init__(self, options="-c fsync=off", port=None, password=None, initdb="--locale=C.UTF-8"):
        self.programs = Path(find_program("initdb")).resolve().parent
        self.port, self.options, self.password = port or free_port(), options, password
        self.initdb = initdb.split()
        self.url = f"postgres://fewlabel@127.0.0.1:{self.port}/postgres"
        # PostgreSQL refuses to run as root.
        self.user = "nobody" if os.geteuid() == 0 else None

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="fewlabel-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        access = ["--auth=trust"]
        if self.password:
            (self.folder / "password").write_text(self.password)
            access = ["--auth-local=trust", "--auth-host=scram-sha-256", "--pwfile=password"]
        self._run("initdb", "data", "-U", "fewlabel", "-N", *self.initdb, *access)
        self.start()
        if self.password:
            self._run(
                "createdb", "-h", self.folder, "-p", str(self.port), "-U", "fewlabel", "fewlabel"
            )
        return self

    def __exit__(self, *error):
        if (self.folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder} {self.options}"
        self._run("pg_ctl", "-D", "data", "-l", "log", "-w", "-o", options, "start")

    def stop(self):
        """As a crash would: the next start has to recover."""
        self._run("pg_ctl", "-D", "data", "-w", "-m", "immediate", "stop")

    def _run(self, program, *args):
        command = [self.programs / program, *args]
        subprocess.run(
            command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )


def redis_server(port, *options):
    program = find_program("redis-server")
    address = ["--bind", "127.0.0.1", "--port", str(port)]
    return listening([program, *(options or ["--save", ""]), *address], port)


@contextmanager
def s3_server():
    """The address of moto's S3, with an empty bucket. tests/settings.py holds the keys."""
    import boto3

    port = free_port()
    with listening([sys.executable, "-m", "moto.server", "-H", "127.0.0.1", "-p", str(port)], port):
        endpoint = f"http://127.0.0.1:{port}"
        boto3.client("s3", endpoint_url=endpoint).create_bucket(Bucket="files")
        yield f"{endpoint}/files"
