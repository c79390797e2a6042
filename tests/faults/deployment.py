"""An install's processes, with what a supervisor does for them: it starts again what has died."""

import os
import signal
import subprocess
import time
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

from tests.faults.launch import ROOT
from tests.servers import free_port, redis_server
from tests.system.install import Install, alive_in_group, wait_for

# Loaded by each process, so that one can be asked where it is just before it is killed.
WITNESS = """\
import faulthandler, os, signal
faulthandler.register(signal.SIGUSR2, open(os.path.dirname(__file__) + f"/{os.getpid()}", "w"))
"""


class Deployment(Install):
    def __init__(self, folder, postgres, small_disk):
        super().__init__(folder)
        self.postgres, self.with_servers, self.small_disk = postgres, bool(postgres), small_disk
        self.home, self.log, self.stacks = folder / "home", folder / "log", folder / "stacks"
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/"
        self.commands = {"serve": ["--port", self.port]}
        self.processes = {}

    def set_up(self):
        self.stacks.mkdir()
        (self.stacks / "sitecustomize.py").write_text(WITNESS)
        self.env["PYTHONPATH"] = os.pathsep.join([str(self.stacks), str(ROOT)])
        self.errors = self.enter_context(self.log.open("a"))
        if self.with_servers:
            self._redis = self.enter_context(ExitStack())
            self.start_redis()
            self.commands["worker"] = []
        self.run("migrate")
        self.supervise()

    def start_redis(self):
        self._redis.close()
        self.redis = self._redis.enter_context(redis_server(urlsplit(self.env["REDIS_URL"]).port))

    def supervise(self):
        for name, options in self.commands.items():
            if name not in self.processes or self.processes[name].poll() is not None:
                quiet = {"stdout": subprocess.DEVNULL, "stderr": self.errors}
                self.processes[name] = self.start(name, *options, **quiet)

    def kill(self, name, *, with_children):
        process = self.processes[name]
        (os.killpg if with_children else os.kill)(process.pid, signal.SIGKILL)
        process.wait()
        wait_for(lambda: not alive_in_group(process))
        self.supervise()

    def signal(self, pid, number):
        """Tell whether it was sent. A job's row may name a process that is long gone."""
        with suppress(ProcessLookupError):
            if os.getpgid(pid) in [process.pid for process in self.processes.values()]:
                os.kill(pid, number)
                return True
        return False

    def stack_of(self, pid):
        """What one of the install's processes is doing, innermost call first."""
        with (self.stacks / str(pid)).open() as file:
            file.seek(0, os.SEEK_END)
            if not self.signal(pid, signal.SIGUSR2):
                return ""
            text, deadline = "", time.monotonic() + 1
            while not text.endswith("in <module>\n") and time.monotonic() < deadline:
                time.sleep(0.0005)
                text += file.read()
            return text

    def interrupt(self):
        """Ctrl-C for each command. Gives the ids of the processes that outlive it."""
        left = []
        for process in self.processes.values():
            os.killpg(process.pid, signal.SIGINT)
            with suppress(AssertionError):
                wait_for(lambda process=process: not alive_in_group(process), 60)
            left += alive_in_group(process)
        return left
