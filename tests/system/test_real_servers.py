"""Jobs on Redis and real Celery workers."""

import os
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from sslcore.catalog import METHODS
from tests.servers import free_port, redis_server
from tests.service.client import blobs
from tests.system.install import Http, label_to_the_end, wait_for

pytestmark = pytest.mark.long


@pytest.fixture
def cluster(install):
    """The API of a server whose jobs go through Redis."""
    port = free_port()
    install.env |= {"REDIS_URL": f"redis://127.0.0.1:{port}"}
    install.enter_context(redis_server(port))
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
        os.killpg(gpu.pid, signal.SIGSTOP)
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
        os.killpg(gpu.pid, signal.SIGCONT)
        wait_for(lambda: api("GET", path)["round"]["method"] == "pseudo_label")
        path = pinned_and_stalled("pi_model")
    finally:
        os.killpg(gpu.pid, signal.SIGKILL)
    wait_for(lambda: api("GET", path)["round"]["method"] == "pi_model")
