"""compose.yaml without a Docker engine: Compose reads it, and its commands run on loopback."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests
import yaml

from tests.programs import find_program
from tests.servers import Postgres, free_port, redis_server
from tests.system.install import Http, label_to_the_end, wait_for

ROOT = Path(__file__).parents[2]
PASSWORD = "not/for:a@url"
PUBLIC = "https://labels.test:8443"
BY_PROXY = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}


def compose_config(folder, *options, **dotenv):
    shutil.copy(ROOT / "compose.yaml", folder)
    (folder / ".env").write_text("".join(f"{name}={value}\n" for name, value in dotenv.items()))
    command = [find_program("docker-compose"), *options, "config"]
    env = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def services(folder, *options, **dotenv):
    done = compose_config(folder, *options, POSTGRES_PASSWORD=PASSWORD, **dotenv)
    assert done.returncode == 0, done.stderr
    return yaml.safe_load(done.stdout)["services"]


def test_compose_has_no_default_password(tmp_path):
    refused = compose_config(tmp_path)
    assert refused.returncode and "POSTGRES_PASSWORD" in refused.stderr


def test_compose_scales_workers_and_publishes_only_the_web_server_on_loopback(tmp_path):
    found = services(tmp_path, "--profile", "gpu", WORKERS=4)
    assert found["worker"]["deploy"]["replicas"] == 4
    assert [name for name, each in found.items() if "profiles" in each] == ["gpu-worker"]
    assert [name for name, each in found.items() if "healthcheck" not in each] == ["migrate"]
    assert [name for name, each in found.items() if "ports" in each] == ["web"]
    assert "127.0.0.1" in str(found["web"]["ports"])
    assert found["web"]["environment"]["FEWLABEL_URL"] == "http://localhost:8000"


def test_every_setting_is_documented_and_reaches_the_containers():
    def named_in(path):
        return set(
            re.findall(r"\b(?:FEWLABEL_\w+|DATABASE_URL|REDIS_URL)", (ROOT / path).read_text())
        )

    read = named_in("labeling/settings.py")
    assert read == named_in("docs/running.md") == named_in("compose.yaml") | named_in("Dockerfile")


class Containers:
    """Each service as a process. Only the addresses and paths of its container are replaced."""

    def __init__(self, install, services):
        self.install, self.services = install, services
        self.ports = {"8000": free_port(), "5432": free_port(), "6379": free_port()}
        self.outside = install.env

    def local(self, service, words):
        own = self.ports | dict.fromkeys(["0.0.0.0", "postgres", "redis"], "127.0.0.1")
        own["/tmp/alive"] = self.install.folder / f"{service}.alive"
        inside = r"0\.0\.0\.0|\b(postgres|redis)(?=:\d)|\b(8000|5432|6379)\b|/tmp/alive"
        return [re.sub(inside, lambda found: str(own[found[0]]), word) for word in words]

    def enter(self, service):
        """The arguments of its `fewlabel` command. `install` gets its environment."""
        given = self.services[service]["environment"]
        given = {name: value for name, value in given.items() if value is not None}
        local = dict(zip(given, self.local(service, given.values()), strict=True))
        self.install.env = self.outside | local
        program, *args = self.local(service, self.services[service]["command"])
        assert program == "fewlabel"
        return args

    def postgres(self):
        service = self.services["postgres"]
        given = service["environment"]
        assert given["POSTGRES_USER"] == "fewlabel"
        return Postgres(
            shlex.join(service["command"][1:]),
            port=self.ports["5432"],
            password=given["POSTGRES_PASSWORD"],
            initdb=given["POSTGRES_INITDB_ARGS"],
        )

    def redis(self):
        return redis_server(self.ports["6379"], *self.services["redis"]["command"][1:])

    def healthy(self, service):
        form, program, *args = self.local(service, self.services[service]["healthcheck"]["test"])
        if form == "CMD-SHELL":
            program, args = "sh", ["-c", program]
        command = [sys.executable if program == "python" else find_program(program), *args]
        return subprocess.run(command, capture_output=True, timeout=60).returncode == 0


@pytest.mark.long
def test_the_services_of_compose_finish_a_data_set_behind_a_tls_proxy(install):
    containers = Containers(install, services(install.folder, FEWLABEL_URL=PUBLIC))
    checked = [name for name, each in containers.services.items() if "healthcheck" in each]
    assert not any(map(containers.healthy, checked))
    postgres = install.enter_context(containers.postgres())
    migrate = containers.enter("migrate")
    assert "fewlabel migrate" in install.run("adduser", "owner", ok=False)
    install.run(*migrate)
    assert "no issues" in install.run("check", "--deploy", "--fail-level", "INFO")
    install.start(*containers.enter("web"))
    url = f"http://127.0.0.1:{containers.ports['8000']}/"
    people = [Http(url, install.run("adduser", name, "--admin").split()[-1]) for name in "abc"]
    for person in people:
        person.headers |= BY_PROXY
    wait_for(lambda: containers.healthy("web"))

    def down():
        report = requests.get(f"{url}readyz", timeout=60, allow_redirects=False).json()
        return {name for name, state in report.items() if state != "ok"} - {"status"}

    # Redis is not up yet, which must fail no request and lose no job.
    assert {"broker", "workers"} <= down()
    api, body = people[0], {"name": "texts", "kind": "text", "classes": ["a", "b"]}
    path = f"datasets/{api('POST', 'datasets/', json=body)['id']}/"
    api("PATCH", path, json={"overlap": 0})
    api("POST", f"{path}items/", json=[{"data": {"text": f"text {n}"}} for n in range(60)])
    install.enter_context(containers.redis())
    for service in "worker", "scheduler":
        install.start(*containers.enter(service))
    wait_for(lambda: api("GET", path)["round"])
    wait_for(lambda: all(map(containers.healthy, checked)) and not down())

    def label_all(person):
        while queries := person("POST", f"{path}queries/", json={"count": 2}):
            for query in queries:
                label = "ab"[query["id"] % 2]
                person("POST", f"queries/{query['id']}/answer/", json={"label": label})

    with ThreadPoolExecutor() as threads:
        list(threads.map(label_all, people))
    state = api("GET", path)
    assert (state["answers"], state["counts"]["human"]) == (60, 60)
    label_to_the_end(api)

    assert api("GET", f"{path}browse/?limit=1")["next"].startswith(f"{PUBLIC}/api/v1/")
    check_browsers_stay_on_https(url, install.run("signin", "a").strip())
    postgres.stop()
    assert "database" in down() and not containers.healthy("web")


def check_browsers_stay_on_https(url, link):
    def get(path, headers):
        return requests.get(url + path, headers=headers, timeout=60, allow_redirects=False)

    assert link.startswith(f"{PUBLIC}/sign-in/")
    assert get("account/", {}).headers["Location"] == f"{PUBLIC}/account/"
    signed_in = get(urlsplit(link).path[1:], BY_PROXY)
    assert "max-age=31536000" in signed_in.headers["Strict-Transport-Security"]
    assert "sessionid" in signed_in.cookies and all(each.secure for each in signed_in.cookies)
