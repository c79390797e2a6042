"""The same jobs on PostgreSQL, Redis and a Celery worker."""

import os
import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import redis

from tests.programs import find_program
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
