"""The same jobs on PostgreSQL, Redis and a Celery worker."""

import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
import redis

from sslcore.catalog import METHODS
from tests.programs import find_program
from tests.service.client import blobs
from tests.system.install import Http, label_to_the_end, wait_for

pytestmark = pytest.mark.long


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def database_url():
    initdb = Path(find_program("initdb")).resolve()
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        port, data = free_port(), f"{folder}/data"

        def run(*command):
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run(initdb, "-D", data, "-U", "fewlabel", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")
        control = [initdb.with_name("pg_ctl"), "-D", data, "-l", f"{folder}/log", "-w"]
        run(*control, "-o", f"-h 127.0.0.1 -p {port} -k {folder}", "start")
        yield f"postgres://fewlabel@127.0.0.1:{port}/postgres"
        run(*control, "-m", "immediate", "stop")


def start_redis(install, port):
    command = [
        find_program("redis-server"),
        "--bind",
        "127.0.0.1",
        "--port",
        str(port),
        "--save",
        "",
    ]
    process = subprocess.Popen(command, cwd=install.folder, stdout=subprocess.DEVNULL)
    install.enter_context(process)
    install.callback(process.terminate)

    def answers():
        try:
            return redis.Redis("127.0.0.1", port).ping()
        except redis.ConnectionError:
            return False

    wait_for(answers)


def test_the_loop_runs_on_postgresql_and_celery(database_url, install):
    port = free_port()
    install.env |= {"DATABASE_URL": database_url, "REDIS_URL": f"redis://127.0.0.1:{port}"}
    assert "fewlabel migrate" in install.run("adduser", "owner", ok=False)
    install.run("migrate")
    _, url = install.serve()
    people = [Http(url, install.run("adduser", name, "--admin").split()[-1]) for name in "abc"]
    api = people[0]

    # Redis is not up yet, which must fail no request and lose no job.
    body = {"name": "texts", "kind": "text", "classes": ["a", "b"]}
    path = f"datasets/{api('POST', 'datasets/', json=body)['id']}/"
    api("PATCH", path, json={"overlap": 0})
    api("POST", f"{path}items/", json=[{"data": {"text": f"text {n}"}} for n in range(60)])
    start_redis(install, port)
    install.start("worker")
    wait_for(lambda: api("GET", path)["round"])

    def label_all(person):
        while queries := person("POST", f"{path}queries/", json={"count": 2}):
            for query in queries:
                person(
                    "POST", f"queries/{query['id']}/answer/", json={"label": "ab"[query["id"] % 2]}
                )

    with ThreadPoolExecutor() as threads:
        list(threads.map(label_all, people))
    state = api("GET", path)
    assert (state["answers"], state["counts"]["human"]) == (60, 60)

    label_to_the_end(api)


@pytest.fixture
def cluster(install):
    """The API of a server whose jobs go through Redis."""
    port = free_port()
    install.env |= {"REDIS_URL": f"redis://127.0.0.1:{port}"}
    start_redis(install, port)
    token = install.run("adduser", "owner").split()[-1]
    return Http(install.serve()[1], token)


def test_one_method_of_each_family_goes_through_celery_and_the_gate(install, cluster):
    """Deep ones are fitted on the CPU worker, since there is no GPU worker."""
    api = cluster
    install.start("worker")
    families = {method.family: name for name, method in reversed(METHODS.items())}
    for name in families.values():
        path = label_to_the_end(api, size=1000, method=name)
        assert [each["method"] for each in api("GET", path)["certificates"]] == [name]


def test_deep_methods_go_to_a_gpu_worker_and_come_back_when_it_leaves(install, cluster):
    api = cluster
    install.start("worker")
    gpu = install.start("worker", "--gpu")
    with closing(sqlite3.connect(install.folder / "home" / "fewlabel.sqlite3")) as database:
        wait_for(lambda: len(database.execute("SELECT * FROM labeling_worker").fetchall()) == 2)
    content, truth = blobs(60)
    header, *lines = content.splitlines()
    rows = [f"{line},{truth[line.split(',')[0]] * (n < 20)}" for n, line in enumerate(lines)]

    def pinned_and_stalled(method):
        """While the GPU worker is halted, rounds go on and the job waits for it."""
        gpu.send_signal(signal.SIGSTOP)
        path = f"datasets/{api('POST', 'datasets/', json={'name': 'x', 'kind': 'table'})['id']}/"
        api("PATCH", path, json={"method": method})
        api("POST", f"{path}imports/", files={"file": "\n".join([f"{header},label", *rows])})
        assert wait_for(lambda: api("GET", path)["round"])["method"] == "supervised"
        (job,) = wait_for(lambda: api("GET", f"{path}jobs/?kind=deep")["results"])
        time.sleep(2)
        assert api("GET", f"jobs/{job['id']}/")["state"] == "queued"
        return path

    try:
        path = pinned_and_stalled("pseudo_label")
        gpu.send_signal(signal.SIGCONT)
        wait_for(lambda: api("GET", path)["round"]["method"] == "pseudo_label")
        path = pinned_and_stalled("pi_model")
    finally:
        gpu.kill()
    wait_for(lambda: api("GET", path)["round"]["method"] == "pi_model")
