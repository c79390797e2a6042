"""The REST API as a script would use it, and a table that is quick to learn."""

import csv
import io

import numpy as np
from django.core.files.uploadedfile import SimpleUploadedFile
from rest_framework.test import APIClient

from labeling.services.people import create_user, issue_token


class Client:
    def __init__(self, name, admin=False):
        self.name, self.user = name, create_user(name=name, admin=admin)
        self.http = APIClient(headers={"Authorization": f"Bearer {issue_token(user=self.user)}"})

    def call(self, method, path, body=None, *, status=None, **options):
        reply = getattr(self.http, method)(f"/api/v1/{path}", body, **options)
        if reply.streaming:
            return reply.getvalue()
        assert reply.status_code == status if status else reply.status_code < 300, reply.content
        return reply.json() if reply.content else None

    def create(self, kind, classes=()):
        body = {"name": "data", "kind": kind, "classes": list(classes)}
        return Remote(self, self.call("post", "datasets/", body)["id"])

    def answer(self, query, label, **options):
        return self.call("post", f"queries/{query['id']}/answer/", {"label": label}, **options)

    def skip(self, query, **options):
        return self.call("post", f"queries/{query['id']}/skip/", **options)

    def undo(self, query, **options):
        return self.call("post", f"queries/{query['id']}/undo/", **options)


class Remote:
    """One data set, as one user sees it."""

    def __init__(self, client, id):
        self.client, self.id = client, id

    def call(self, method, path="", body=None, **options):
        return self.client.call(method, f"datasets/{self.id}/{path}", body, **options)

    def state(self):
        return self.call("get")

    def counts(self, *names):
        counts = self.state()["counts"]
        return tuple(counts[name] for name in names)

    def send(self, items, **options):
        return self.call("post", "items/", items, **options)

    def upload(self, content, name="rows.csv", **fields):
        file = SimpleUploadedFile(name, content.encode() if isinstance(content, str) else content)
        return self.call("post", "imports/", {"file": file, **fields}, format="multipart")

    def load(self, work, content, name="rows.csv", **fields):
        """Import a file and give its finished job."""
        job = self.upload(content, name, **fields)
        work()
        return self.client.call("get", f"jobs/{job['id']}/")

    def queries(self, count=10, **body):
        return self.call("post", "queries/", {"count": count, **body})

    def export(self):
        return list(csv.DictReader(io.StringIO(self.call("get", "export.csv").decode())))

    def join(self, name, role="annotator"):
        member = Client(name)
        self.call("post", "members/", {"user": name, "role": role})
        return Remote(member, self.id)

    def class_id(self, name):
        return next(each["id"] for each in self.call("get", "classes/") if each["name"] == name)

    def label(self, truth, count):
        queries = self.queries(count)
        for query in queries:
            self.client.answer(query, truth[query["item"]["external_id"]])
        return queries

    def label_until(self, phase, truth, work):
        for _ in range(100):
            work()
            if self.state()["phase"] == phase:
                return
            self.label(truth, 35)
        raise AssertionError(f"Never {phase}: {self.state()['next_step']}")


def blobs(count=1500, seed=0):
    """A CSV file of three clear clusters without its labels, and the label of each id."""
    rng = np.random.default_rng(seed)
    classes = rng.integers(3, size=count)
    points = 7 * np.eye(3)[classes] + rng.normal(size=(count, 3))
    rows = [f"r{n},{x:.3f},{y:.3f},{z:.3f}" for n, (x, y, z) in enumerate(points)]
    return "\n".join(["id,x,y,z", *rows]), {f"r{n}": "abc"[c] for n, c in enumerate(classes)}
