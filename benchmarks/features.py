"""Every feature through the pages, REST, the commands and the library, on generated inputs.

    python -m benchmarks features [--inputs tiny wide] [--size 0.1] [--cpu]

It takes about 9 minutes, most of them for the million. Django is called in this process, which also
runs the jobs, so that the SQL statements of each call can be counted. A page's time is the median
of three calls, each after an answer. No pretrained encoder is used. Set DATABASE_URL to an empty
PostgreSQL database to measure that.
"""

import argparse
import io
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import requests

from benchmarks.in_process import sign_in, work  # isort: split

from django.db import connection
from django.test import Client

from benchmarks.inputs import INPUTS, Input
from benchmarks.report import duration, machine, table
from benchmarks.servers import FEWLABEL, serving
from labeling.models import Dataset
from labeling.services import bulk, exports
from sslcore.classifier import Classifier

REPEATS, FEW, MOST_AUDIT_ANSWERS = 3, 100, 1_000
# Formats that are no use beyond this many cells.
SMALL_FORMATS, SMALL_CELLS = ("xlsx", "label-studio", "json"), 1_000_000
# By input, each time that it took; and the most SQL statements that it ever made.
seconds: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
statements: dict[str, int] = defaultdict(int)


def cpu_time() -> float:
    """Of this process, and of its children that have ended."""
    return time.process_time() + os.times().children_user + os.times().children_system


class Tour:
    """One input, taken through the features in the order in which a user would meet them."""

    def __init__(self, name: str, given: Input, client: Client, clock: Callable[[], float]) -> None:
        self.name, self.given, self.client, self.clock = name, given, client, clock

    def run(self, folder: Path) -> None:
        self.file, self.truth = self.given.write(folder)
        self.bring_in()
        self.learn()
        self.look()
        self.take_out(folder)
        self.change()

    @contextmanager
    def timing(self, feature: str, *, count: bool = False) -> Iterator[None]:
        made = []

        def counted(execute: Callable[..., Any], *arguments: Any) -> Any:
            made.append(1)
            return execute(*arguments)

        start = self.clock()
        with connection.execute_wrapper(counted):
            yield
        seconds[feature][self.name].append(self.clock() - start)
        if count:
            statements[feature] = max(statements[feature], len(made))

    def call(self, feature: str, method: str, path: str, body: Any = None, **options: Any) -> Any:
        """`path` is under the data set's address in the API, unless it starts with a slash."""
        address = path if path.startswith("/") else f"/api/v1{self.site}{path}"
        if body is not None:
            options |= {"data": json.dumps(body), "content_type": "application/json"}
        with self.timing(feature, count=True):
            reply = getattr(self.client, method)(address, **options)
            reply.size = sum(map(len, reply)) if reply.streaming else 0
        if reply.status_code >= 400:
            raise SystemExit(f"{self.name}: {method} {address}: {reply.content[:500]!r}")
        return reply

    def command(self, feature: str, *arguments: object) -> None:
        with self.timing(f"Command: {feature}"):
            subprocess.run([FEWLABEL, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)

    def job(self, feature: str, *kinds: str) -> None:
        with self.timing(f"Job: {feature}"):
            work(*kinds)

    def answer(self, count: int = 1) -> int:
        queries = self.call("REST: next query", "post", "queries/", {"count": count}).json()
        for query in queries:
            label = f"c{self.truth[int(query['item']['external_id'])]}"
            address = f"/api/v1/queries/{query['id']}/answer/"
            self.call("REST: answer", "post", address, {"label": label})
        return len(queries)

    def bring_in(self) -> None:
        with self.file.open("rb") as file:
            preview = self.call("Page: upload", "post", "/new/", data={"file": file}).url
        self.call("Page: preview", "get", preview)
        self.command("import", "import", self.name, self.file, "--kind", self.given.kind)
        self.dataset = Dataset.objects.get(name=self.name)
        self.site = f"/datasets/{self.dataset.pk}/"
        self.answer()

    def learn(self) -> None:
        self.job("first round, with features", "round")
        self.call("", "get", f"{self.site}browse/")
        self.job("search index and map", "map")
        self.call("", "post", "review/check/", {})
        self.job("look for mistakes", "review")
        if self.name != "million":
            return
        # Accepted labels are the heavier state for the pages that follow.
        with self.timing("Job: audit to certificate"):
            self.call("", "post", "audits/", {})
            for _ in range(MOST_AUDIT_ANSWERS // FEW):
                work()
                if self.dataset.certificates.exists() or not sum(self.answer() for _ in range(FEW)):
                    break

    def look(self) -> None:
        item = self.dataset.items.in_order().first()
        word = str(next(filter(None, item.data.values()), item.external_id)).split()[0]
        browse = f"{self.site}browse/"
        pages = {
            "home": "/",
            "overview": self.site,
            "labelling": f"{self.site}label/",
            "browse": browse,
            "browse, last page": f"{browse}?page={self.given.items}",
            "search": f"{browse}?q={word}",
            "a class, by confidence": f"{browse}?label=c0&order=least_confident",
            "annotator and flag": f"{browse}?annotator=benchmark&flagged=false",
            "more like this": f"{browse}?like={item.pk}",
            "one item": f"{browse}{item.pk}/",
            "classes": f"{self.site}settings/classes/",
        } | {name: f"{self.site}{name}/" for name in ("review", "team", "model", "settings")}
        calls = {"data set": "", "map": "browse/map/"}
        calls |= {name: f"{name}/" for name in ("browse", "classes", "history", "review", "team")}
        addresses = {f"Page: {name}": address for name, address in pages.items()}
        addresses |= {f"REST: {name}": address for name, address in calls.items()}
        for _ in range(REPEATS):
            self.answer()
            for feature, address in addresses.items():
                self.call(feature, "get", address)
        self.dataset.jobs.ready().delete()  # The server below would start on them.
        self.first_visits({"overview": self.site, "search": pages["search"]})

    def first_visits(self, addresses: dict[str, str]) -> None:
        if self.clock is cpu_time:  # Another process serves them.
            return
        cookies = {name: each.value for name, each in self.client.cookies.items()}
        start = self.clock()
        with serving(os.environ) as url:
            requests.get(f"{url}sign-in/", timeout=60).raise_for_status()
            seconds["Command: serve, to the sign-in page"][self.name].append(self.clock() - start)
            for name, address in addresses.items():
                with self.timing(f"Page: first {name} after a start"):
                    reply = requests.get(url + address[1:], cookies=cookies, timeout=600)
                assert reply.ok and not reply.history, reply

    def take_out(self, folder: Path) -> None:
        is_large = self.given.items * len(self.dataset.columns) > SMALL_CELLS
        for name in exports.formats_for(self.dataset):
            if not (is_large and name in SMALL_FORMATS):
                self.call(f"REST: export {name}", "get", f"export.{name}")
        self.call("REST: export the answers", "get", "answers.csv")
        self.command("export csv", "export", self.name, "--output", folder / "out.csv")
        if self.given.kind == "image":
            with np.load(self.file) as arrays:
                new = list(arrays["images"][:FEW])
            np.savez(sample := folder / "new.npz", images=new)
        else:
            new = [item.data for item in self.dataset.items.in_order()[:FEW]]
            (sample := folder / "new.json").write_text(json.dumps(new))
        for feature in ("build the model and predict", f"predict {FEW} items"):
            with self.timing(f"REST: {feature}"), sample.open("rb") as file:
                self.call("", "post", "predict/file/?wait=0", data={"file": file})
                work("predict", "predict_many")
        stored = self.client.get(f"/api/v1{self.site}model/?fresh=false").getvalue()
        with self.timing(f"Library: load the model, predict {FEW}"):
            Classifier.load(io.BytesIO(stored)).predict(new)
        if self.given.kind != "image":
            items = [{"data": data} for data in new]
            self.call(f"REST: add {FEW} items", "post", "items/", items)

    def change(self) -> None:
        ids = self.dataset.items.in_order().values_list("id", flat=True)[: bulk.MOST_ITEMS]
        body = {"items": list(ids), "label": "c0"}
        made = self.call("REST: label up to 100,000 in bulk", "post", "bulks/", body).json()
        self.call("Page: browse after that", "get", f"{self.site}browse/")
        self.call("REST: undo that", "post", f"bulks/{made['id']}/undo/", {})
        if self.given.classes > 3:
            second, third = (self.dataset.classes.get(name=name).pk for name in ("c1", "c2"))
            self.call("REST: merge two classes", "post", f"classes/{second}/merge/", {"into": "c0"})
            self.call("Page: overview after that", "get", self.site)
            self.call("REST: archive a class", "delete", f"classes/{third}/")
        self.call("REST: add a class", "post", "classes/", {"name": "new"})
        self.call("REST: delete the data set", "delete", "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--inputs", nargs="+", choices=INPUTS, default=list(INPUTS))
    parser.add_argument("--size", type=float, default=1, help="a factor on items and labels")
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    options = parser.parse_args()
    clock = cpu_time if options.cpu else time.perf_counter
    inputs = {name: INPUTS[name].scaled(options.size) for name in options.inputs}
    print(f"{machine()}, {connection.display_name}.")
    table(
        ["Input", "Holds", "Items", "Classes", "Labels"],
        ([name, each.about, f"{each.items:,}", each.classes, f"{each.labels:,}"]
         for name, each in inputs.items()),
    )  # fmt: skip
    _, client = sign_in()
    try:
        for name, given in inputs.items():
            with tempfile.TemporaryDirectory() as folder:
                Tour(name, given, client, clock).run(Path(folder))
    finally:
        table(["Feature", *inputs, "SQL"], rows(list(inputs)))


def rows(inputs: list[str]) -> Iterator[list[object]]:
    for feature in sorted(filter(None, seconds), key=lambda name: name.partition(":")[0]):
        times = [seconds[feature][name] for name in inputs]
        cells = [duration(statistics.median(each)) if each else "" for each in times]
        yield [feature, *cells, statements.get(feature, "")]


if __name__ == "__main__":
    main()
