"""Fewlabel and Label Studio, each on loopback in a temporary folder for one `with` block."""

import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import requests

FEWLABEL = str(Path(sys.executable).with_name("fewlabel"))
OFFLINE = {
    "COLLECT_ANALYTICS": "false",
    "LATEST_VERSION_CHECK": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
}

Call = Callable[..., requests.Response]


class Api:
    def __init__(self, url: str, token: str) -> None:
        self.url, self.token, self.session = url, token, requests.Session()
        self.session.headers["Authorization"] = f"Bearer {token}"

    def __call__(self, method: str, path: str, **options: Any) -> requests.Response:
        reply = self.session.request(method, f"{self.url}api/v1/{path}", timeout=120, **options)
        if not reply.ok:
            sys.exit(f"{method} {path}: {reply.status_code} {reply.text}")
        return reply


@contextmanager
def serving(env: Mapping[str, str]) -> Iterator[str]:
    """The address of `fewlabel serve`."""
    serve = [FEWLABEL, "serve", "--port", "0"]
    with subprocess.Popen(serve, env=env, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield next(word for word in process.stdout.readline().split() if "://" in word)
        finally:
            process.terminate()


@contextmanager
def server() -> Iterator[Api]:
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"FEWLABEL_HOME": home}
        created = subprocess.check_output([FEWLABEL, "adduser", "benchmark"], env=env, text=True)
        with serving(env) as url:
            yield Api(url, created.split()[-1])


@contextmanager
def label_studio_server(program: str) -> Iterator[Call]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    token = secrets.token_hex(20)

    def call(method: str, path: str, **options: Any) -> requests.Response:
        # On a connection that is kept alive, its server stalls on delayed acknowledgements.
        headers = {"Authorization": f"Token {token}", "Connection": "close"}
        address = f"http://127.0.0.1:{port}/{path}"
        reply = requests.request(method, address, headers=headers, timeout=1800, **options)
        reply.raise_for_status()
        return reply

    with tempfile.TemporaryDirectory() as home:
        command = [
            *(program, "start", "--no-browser", "--enable-legacy-api-token", "--data-dir", home),
            *("--internal-host", "127.0.0.1", "--port", str(port), "--user-token", token),
            *("--username", "benchmark@example.com", "--password", secrets.token_hex(8)),
        ]
        env = os.environ | OFFLINE | {"LABEL_STUDIO_BASE_DATA_DIR": home}
        log = Path(home, "log")
        with (
            log.open("w") as output,
            subprocess.Popen(command, env=env, stdout=output, stderr=output) as process,
        ):
            try:
                while process.poll() is None:
                    with suppress(requests.ConnectionError):
                        call("GET", "health")
                        break
                    time.sleep(1)
                else:
                    sys.exit(f"Label Studio did not start:\n{log.read_text()}")
                yield call
            finally:
                process.terminate()
