import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import requests

from tests.system.install import Http, alive_in_group, label_to_the_end, wait_for

ROOT = Path(__file__).parents[2]


def check_demo(install):
    """Follow the printed link, and fetch the page's files and a digit."""
    _, link = install.serve("demo")
    url, browser = link[: link.index("/", len("http://"))], requests.Session()
    page = browser.get(link)
    assert page.ok and "Handwritten digits" in page.text
    files = re.findall(r'(?:href|src)="(/static/[^"]+)"', page.text)
    assert files and all(browser.get(url + path).ok for path in files)
    headers = {"X-CSRFToken": browser.cookies["csrftoken"]}
    query = browser.post(f"{url}/api/v1/datasets/1/queries/", json={}, headers=headers).json()[0]
    assert browser.get(url + query["item"]["image"]).headers["Content-Type"] == "image/png"
    assert requests.get(url + query["item"]["image"]).status_code == 401
    state = wait_for(lambda: browser.get(f"{url}/api/v1/datasets/1/").json()["round"])
    assert state["features"] == "pixels"


def test_serve_runs_the_whole_loop_and_ctrl_c_leaves_nothing_behind(install):
    token = install.run("adduser", "owner").splitlines()[-1]
    server, url = install.serve()
    label_to_the_end(Http(url, token))
    assert "Try another --port" in install.run("serve", "--port", url.split(":")[-1][:-1], ok=False)
    assert len(alive_in_group(server)) > 2
    os.killpg(server.pid, signal.SIGINT)  # As a terminal does.
    assert server.wait(30) == 0
    wait_for(lambda: not alive_in_group(server), 10)


@pytest.mark.long
def test_the_worker_does_not_outlive_a_killed_server(install):
    server, _ = install.serve()
    wait_for(lambda: len(alive_in_group(server)) > 3)
    server.kill()
    wait_for(lambda: not alive_in_group(server), 30)


def test_the_web_process_imports_no_learning_library(install):
    probe = (
        "import sys, django; django.setup(); import labeling.urls;"
        "import workers.management.commands.serve;"
        "print({'torch', 'sklearn'} & set(sys.modules))"
    )
    install.command = [sys.executable]
    install.env["DJANGO_SETTINGS_MODULE"] = "labeling.settings"
    assert install.run("-c", probe).strip() == "set()"


@pytest.mark.long
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo_from_another_folder(install, source):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "-w", install.folder, ROOT], check=True)
        (package,) = install.folder.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this copy is no git checkout")
    site = install.folder / "site"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, package], check=True)
    install.env["PYTHONPATH"] = str(site)
    install.command = [sys.executable]
    assert install.run("-c", "import workers; print(workers.__file__)").startswith(str(site))
    install.command = [str(site / "bin" / "fewlabel")]
    check_demo(install)
