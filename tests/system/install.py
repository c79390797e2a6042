"""A real install in a folder of its own, used through its commands and over HTTP."""

import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import requests

from tests.service.client import blobs


class Install(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder
        self.command = [str(Path(sys.executable).with_name("fewlabel"))]
        self.env = os.environ | {"FEWLABEL_HOME": str(folder / "home")}

    def run(self, *args, ok=True):
        """Standard output or, for a command that must fail, standard error."""
        done = subprocess.run(
            [*self.command, *map(str, args)],
            env=self.env,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert (done.returncode == 0) == ok, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done.stdout if ok else done.stderr

    def start(self, *args, **options):
        """In a process group of its own, so that a signal can reach its children too."""
        process = subprocess.Popen(
            [*self.command, *map(str, args)],
            env=self.env,
            cwd=self.folder,
            text=True,
            process_group=0,
            **{"stdout": subprocess.PIPE} | options,
        )
        self.enter_context(process)
        self.callback(process.terminate)
        return process

    def serve(self, command="serve"):
        """The process, and the first address that it prints."""
        process = self.start(command, "--port", "0")
        for line in process.stdout:
            if url := re.search(r"http://\S+", line):
                return process, url[0]
        raise AssertionError("The server exited.")


def alive_in_group(leader):
    """The ids of the processes that `leader` started, at any depth, and its own."""
    listed = subprocess.check_output(["ps", "-A", "-o", "pgid=,pid=,stat="], text=True)
    rows = map(str.split, listed.splitlines())
    return [int(pid) for group, pid, state in rows if int(group) == leader.pid and state[0] != "Z"]


def wait_for(condition, seconds=120, every=0.1):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "Timed out."
        time.sleep(every)
    return result


class Http:
    def __init__(self, url, token):
        self.url, self.headers = f"{url}api/v1/", {"Authorization": f"Bearer {token}"}

    def __call__(self, method, path, **options):
        reply = requests.request(
            method, self.url + path, headers=self.headers, timeout=60, **options
        )
        assert reply.ok, reply.text
        return reply.json() if "json" in reply.headers["Content-Type"] else reply.text


def label_to_the_end(api, size=2000, **settings):
    """Upload a table, answer queries until it is done, and check the export."""
    content, truth = blobs(size)
    body = {"name": "blobs", "kind": "table", "classes": ["a", "b", "c"]}
    path = f"datasets/{api('POST', 'datasets/', json=body)['id']}/"
    api("PATCH", path, json=settings)
    api("POST", f"{path}imports/", files={"file": ("blobs.csv", content)})

    def settled():
        state = api("GET", path)
        training = "being trained" in state["next_step"]
        return not state["jobs"] and not training and state

    while (state := wait_for(settled))["phase"] != "done":
        assert not state["problems"] and state["answers"] < 600
        for query in api("POST", f"{path}queries/", json={"count": 20}):
            label = truth[query["item"]["external_id"]]
            api("POST", f"queries/{query['id']}/answer/", json={"label": label})

    rows = [line.split(",") for line in api("GET", f"{path}export.csv").splitlines()[1:]]
    accepted = [row[4] == truth[row[0]] for row in rows if row[5] == "accepted"]
    assert [row[0] for row in rows if row[4]] == list(truth)
    assert len(accepted) == state["counts"]["accepted"] > 0.6 * len(rows)
    assert sum(accepted) >= 0.95 * len(accepted)
    return path
