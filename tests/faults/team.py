"""Simulated people who go on working over HTTP, and note what the server acknowledged."""

import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import requests

from tests.service.client import blobs

ROWS = 3_000
THINKING_SECONDS = 0.3
PATIENCE_SECONDS = 180


@dataclass
class Project:
    id: int
    truth: dict[str, str] = field(default_factory=dict)
    sizes: set[int] = field(default_factory=lambda: {0})
    """The item counts that whole files add up to."""


class Team:
    """An owner, who starts a new data set whenever the last is done, and annotators."""

    def __init__(self, url, tokens, seed):
        self.url, self.seed = f"{url}api/v1/", seed
        self.owner, *self.annotators = tokens
        self.projects, self.archive = [], None
        self.answers, self.uploads, self.repeats = {}, [], Counter()
        self.last_project, self.leaving = threading.Event(), threading.Event()

    def __enter__(self):
        self.threads = ThreadPoolExecutor(1 + len(self.annotators))
        self.leading = self.threads.submit(self._lead)
        self.working = [self.threads.submit(self._annotate, each) for each in self.annotators]
        return self

    def __exit__(self, *error):
        self.leaving.set()
        self.threads.shutdown()

    def check(self):
        """Raises what any of them has met."""
        for each in (self.leading, *self.working):
            if each.done():
                each.result()

    def call(self, method, path, token=None, **options):
        """As a real client: the same request again, until the server is there and well."""
        headers = {"Authorization": f"Bearer {token or self.owner}"}
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                reply = requests.request(
                    method, self.url + path, headers=headers, timeout=90, **options
                )
                if reply.status_code < 500:
                    assert reply.ok, f"{method} {path}: {reply.text}"
                    return reply.json() if "json" in reply.headers["Content-Type"] else reply.text
                self.repeats[str(reply.status_code)] += 1
            except requests.RequestException:
                self.repeats["no reply"] += 1
            assert time.monotonic() < deadline, f"{method} {path} keeps failing."
            time.sleep(0.25)

    def state(self, project):
        state = self.call("GET", f"datasets/{project.id}/")
        assert state["counts"]["items"] in project.sizes, "A part of a file is visible."
        return state

    def upload(self, project, content):
        project.sizes |= {size + content.count("\n") for size in project.sizes}
        job = self.call("POST", f"datasets/{project.id}/imports/", files={"file": content})
        self.uploads.append(job["id"])
        return job["id"]

    def add_to_archive(self, rows):
        """A long file, partly labelled. Its data set has one class, so it costs no rounds."""
        self.archive = archive = self.archive or self._create("")
        first = len(archive.truth)
        labels = {f"r{n}": "a" * (n % 50 == 0) for n in range(first, first + rows)}
        archive.truth |= labels
        lines = (f"{key},{key[1:]}.5,{label}" for key, label in labels.items())
        return self.upload(archive, "\n".join(["id,x,label", *lines]))

    def _create(self, classes):
        body = {"name": "rows", "kind": "table", "classes": list(classes)}
        return Project(self.call("POST", "datasets/", json=body)["id"])

    def _lead(self):
        while not self.last_project.is_set() and not self.leaving.is_set():
            project = self._create("abc")
            content, project.truth = blobs(ROWS, seed=1000 * self.seed + len(self.projects))
            self.upload(project, content)
            self.projects.append(project)
            while self.state(project)["phase"] != "done" and not self.leaving.wait(1):
                pass

    def _annotate(self, token):
        while not self.leaving.wait(THINKING_SECONDS) and not self.leading.done():
            for project in self.projects[-1:]:
                path = f"datasets/{project.id}/queries/"
                for query in self.call("POST", path, token, json={"count": 3}):
                    label = project.truth[query["item"]["external_id"]]
                    time.sleep(THINKING_SECONDS)
                    self.call(
                        "POST", f"queries/{query['id']}/answer/", token, json={"label": label}
                    )
                    self.answers[query["id"]] = label
