"""Lanes and recovery in real processes, with and without Celery."""

import os
import signal
import sqlite3
import time
from contextlib import closing, suppress

import pytest

from labeling.services.jobs import MAX_ATTEMPTS, SMALL_FILE_BYTES
from tests.servers import free_port, redis_server
from tests.service.client import blobs
from tests.system.install import Http, alive_in_group, wait_for

pytestmark = pytest.mark.long

LARGE_FILE = "x,y\n" + "".join(f"{n}.5,{n}.25\n" for n in range(SMALL_FILE_BYTES // 15))


class Jobs:
    """The rows of the install's database."""

    def __init__(self, install):
        path = install.folder / "home" / "fewlabel.sqlite3"
        self.database = install.enter_context(closing(sqlite3.connect(path, isolation_level=None)))

    def row(self, job):
        query = "SELECT state, attempts, pid FROM labeling_job WHERE id = ?"
        return self.database.execute(query, [job]).fetchone()

    def halt(self, job, attempt):
        """Stop that try's process, at a moment when it is not SQLite's one writer."""

        def halted():
            with suppress(sqlite3.OperationalError), self.database:
                self.database.execute("BEGIN IMMEDIATE")
                state, attempts, pid = self.row(job)
                assert state in ("queued", "running"), "It ended before it could be halted."
                if (state, attempts) == ("running", attempt):
                    os.kill(pid, signal.SIGSTOP)
                    return pid
            return None

        return wait_for(halted, every=0.01)


def upload(api, content, classes="abc"):
    body = {"name": "rows", "kind": "table", "classes": list(classes)}
    path = f"datasets/{api('POST', 'datasets/', json=body)['id']}/"
    return path, api("POST", f"{path}imports/", files={"file": content})["id"]


def with_redis(install):
    install.env["REDIS_URL"] = f"redis://127.0.0.1:{(port := free_port())}"
    return install.enter_context(redis_server(port)), port


@pytest.mark.parametrize("celery", [False, True])
def test_a_huge_import_holds_up_no_small_one_and_stops_if_it_kills_each_process(install, celery):
    token = install.run("adduser", "owner").split()[-1]
    if celery:
        with_redis(install)
        install.start("worker")
    api, jobs = Http(install.serve()[1], token), Jobs(install)
    _, huge = upload(api, LARGE_FILE)
    for attempt in range(1, MAX_ATTEMPTS + 1):
        pid = jobs.halt(huge, attempt)
        try:
            if attempt == 1:
                small, _ = upload(api, blobs(100)[0])
                wait_for(lambda small=small: api("GET", small)["round"])
                assert jobs.row(huge) == ("running", 1, pid)
        finally:
            os.kill(pid, signal.SIGKILL)
    wait_for(lambda: jobs.row(huge)[0] == "failed")
    assert "worker died on each of 3 tries" in api("GET", f"jobs/{huge}/")["error"]


def test_a_worker_hands_its_job_back_and_the_scheduler_acts_when_none_is_left(install):
    token = install.run("adduser", "owner").split()[-1]
    with_redis(install)
    api, jobs = Http(install.serve()[1], token), Jobs(install)
    _, huge = upload(api, LARGE_FILE)

    worker = install.start("worker")
    jobs.halt(huge, 1)
    worker.terminate()
    assert worker.wait(60) == 0
    assert jobs.row(huge)[:2] == ("queued", 0)
    wait_for(lambda: not alive_in_group(worker))

    worker = install.start("worker")
    jobs.halt(huge, 1)
    os.killpg(worker.pid, signal.SIGKILL)
    scheduler = install.start("scheduler", "--alive-file", alive := install.folder / "alive")
    wait_for(lambda: alive.exists() and jobs.row(huge)[:2] == ("queued", 1))
    scheduler.terminate()
    assert scheduler.wait(60) == 0


def test_a_process_whose_job_ends_while_redis_is_down_takes_the_next_one(install):
    token = install.run("adduser", "owner").split()[-1]
    redis, port = with_redis(install)
    api, jobs = Http(install.serve()[1], token), Jobs(install)
    install.start("worker")
    _, first = upload(api, LARGE_FILE.partition("\n30000.5")[0], classes="")
    pid = jobs.halt(first, 1)
    redis.kill()
    os.kill(pid, signal.SIGCONT)
    wait_for(lambda: jobs.row(first)[0] == "done")
    time.sleep(2)  # For it to turn to Redis in vain.
    _, second = upload(api, "x,y\n1,2\n", classes="")
    with redis_server(port):
        wait_for(lambda: jobs.row(second)[0] == "done")
