"""People labelling while rounds run: beside Label Studio, and fifty at once on PostgreSQL.

    python -m benchmarks.load [rival] [team] [--label-studio VENV/bin/label-studio]

`rival` is `fewlabel serve` on SQLite, then Label Studio with the same texts: 2 minutes, and 4 more
with Label Studio. `team` adds PostgreSQL, Redis and a Celery worker, and takes 4 minutes. Settings
are the defaults, so the texts are being embedded meanwhile. The clients share the machine.
"""

import argparse
import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import islice

import requests

from benchmarks import load_label_studio
from benchmarks.annotators import Annotator, Shift, class_of, session, work
from benchmarks.data_in_out import lines, load
from benchmarks.report import duration, machine, print_header, print_row, table
from benchmarks.servers import FEWLABEL, Api
from tests.servers import Postgres, free_port, redis_server

TEAM, WARM_UP_ANSWERS = 50, 100
# Far quicker than `fewlabel adduser` for each.
ADD_USERS = """
from labeling.services.people import create_user, issue_token
print(*(issue_token(user=create_user(name=f"user{n}")) for n in range(%d)))
"""


class Install(ExitStack):
    """One data set on a fresh server, once its first models are trained."""

    def __init__(self, **env: str) -> None:
        super().__init__()
        home = self.enter_context(tempfile.TemporaryDirectory())
        self.env = os.environ | {"FEWLABEL_HOME": home, "DATABASE_URL": "", "REDIS_URL": ""} | env
        self.chosen = 0

    def run(self, *arguments: str) -> str:
        return subprocess.check_output([FEWLABEL, *arguments], env=self.env, text=True)

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        command = [FEWLABEL, *arguments]
        process = subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE, text=True)
        self.enter_context(process)
        self.callback(process.terminate)
        return process

    def serve(self) -> float:
        """The seconds until the sign-in page has come."""
        started = time.perf_counter()
        printed = self.start("serve", "--port", "0").stdout
        assert printed
        self.url = next(word for word in printed.readline().split() if "://" in word)
        requests.get(f"{self.url}sign-in/", timeout=120).raise_for_status()
        return time.perf_counter() - started

    def fill(self, items: int, people: int) -> list[Annotator]:
        owner, *tokens = self.run("shell", "-v0", "-c", ADD_USERS % (people + 1)).split()
        self.api = Api(self.url, owner)
        self.path = load(self.api, "".join(lines(items, labelled=False)))
        for number in range(1, people + 1):
            member = {"user": f"user{number}", "role": "annotator"}
            self.api("POST", f"{self.path}members/", json=member)
        annotators = list(map(self._annotator, tokens))
        for _ in range(WARM_UP_ANSWERS):
            annotators[0]()
        deadline = time.monotonic() + 600
        while not (self.state()["round"] or {}).get("labels"):
            assert time.monotonic() < deadline, self.state()
            time.sleep(0.5)
        return annotators

    def state(self) -> dict:
        return self.api("GET", self.path).json()

    def work(
        self, annotators: list[Annotator], seconds: float, pace: float = 0
    ) -> tuple[Shift, str]:
        """Also tells what the learner did meanwhile, and checks that each answer is stored."""
        before = self.state()
        self.chosen = 0
        shift = work(annotators, seconds, pace)
        after = self.state()
        assert shift.errors or after["answers"] - before["answers"] == len(shift.items)
        rounds = after["round"]["id"] - before["round"]["id"]
        chosen = f"{self.chosen / len(shift.items):.0%} chosen"
        return shift, ", ".join([f"{rounds} rounds", chosen, *after["problems"]])

    def _annotator(self, token: str) -> Annotator:
        http, calls = session(f"Bearer {token}"), f"{self.url}api/v1/"

        def label() -> object:
            leased = http.post(f"{calls}{self.path}queries/", json={"count": 1}, timeout=120).json()
            for query in leased:
                body = {"label": class_of(query["item"]["data"]["text"])}
                http.post(f"{calls}queries/{query['id']}/answer/", json=body, timeout=120)
                self.chosen += bool(query["suggestions"]) or query["reason"] != "coverage"
                return query["item"]["id"], query["reason"] == "second_opinion"
            return None

        return label


def rival(options: argparse.Namespace) -> None:
    with Install() as install:
        start = install.serve()
        people = install.fill(options.items, 4)
        one, beside_one = install.work(people[:1], options.seconds)
        four, beside_four = install.work(people, options.seconds)

    def crowd(shift: Shift) -> str:
        return f"{shift.rate:.1f} labels/s, {shift.duplicates} duplicates, {shift.failures} errors"

    header = [f"{options.items:,} items", "Fewlabel", "Its learner meanwhile"]
    rows = [
        ["First start to the sign-in page", duration(start), ""],
        ["Next item plus answer, median", duration(one.median), beside_one],
        ["4 annotators without pause", crowd(four), beside_four],
    ]
    if options.label_studio:
        texts = [line.strip() for line in islice(lines(options.items, labelled=False), 1, None)]
        theirs = load_label_studio.measure(options.label_studio, texts, options.seconds)
        its_start, its_one, its_four, in_order = theirs
        header += ["Label Studio", "Times better"]
        rows.append(["The same, Label Studio in file order", "", ""])
        rows[0] += [duration(its_start), f"{its_start / start:.1f}"]
        rows[1] += [duration(its_one.median), f"{its_one.median / one.median:.1f}"]
        for row, shift in zip(rows[2:], (its_four, in_order), strict=True):
            row += [crowd(shift), f"{four.rate / shift.rate:.1f}"]
    table(header, rows)


@contextmanager
def importing(install: Install, rows: int) -> Iterator[list[int]]:
    """Import file after file into the data set that is being labelled. Gives their sizes."""
    done, stop = [], threading.Event()
    header, *texts = lines(rows, labelled=False)

    def keep_importing() -> None:
        while not stop.is_set():
            content = header + "".join(texts).replace("\n", f" {time.time_ns()}\n")
            file = {"file": ("more.csv", content)}
            job = install.api("POST", f"{install.path}imports/", files=file).json()
            while job["state"] in ("queued", "running"):
                time.sleep(0.2)
                job = install.api("GET", f"jobs/{job['id']}/").json()
            done.append(job["report"]["added"])

    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(keep_importing)
        try:
            yield done
        finally:
            stop.set()
        running.result()


def team(options: argparse.Namespace) -> None:
    port = free_port()
    with (
        Postgres(options="") as database,
        redis_server(port),
        Install(DATABASE_URL=database.url, REDIS_URL=f"redis://127.0.0.1:{port}") as install,
    ):
        install.run("migrate")
        install.start("worker")
        install.serve()
        people = install.fill(options.items, TEAM)
        figures = "Labels/s", "Next item plus answer, median", "p95", "Duplicates", "Errors"
        print_header(f"{TEAM} annotators on PostgreSQL", *figures, "Meanwhile")
        for name, pace, seconds in (
            ("An answer every 2 seconds each", 2, 3 * options.seconds),
            ("An answer a second each", 1, 2 * options.seconds),
            ("Without pause", 0, options.seconds),
        ):
            with importing(install, options.items) as added:
                shift, learner = install.work(people, seconds, pace)
            print_row(
                *(name, f"{shift.rate:.0f}", duration(shift.median), duration(shift.p95)),
                *(shift.duplicates, shift.failures, f"{learner}, {sum(added):,} items imported"),
            )


def main() -> None:
    parts = {"rival": rival, "team": team}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help="rival or team; default: both")
    parser.add_argument("--label-studio", metavar="PROGRAM", help="installed in its own venv")
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--seconds", type=float, default=20, help="of each measurement")
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"there is no part {min(unknown)!r}")
    for name in options.parts or parts:
        parts[name](options)
    print(f'\n"Chosen" queries came from a round; the others were drawn at random. {machine()}.')


if __name__ == "__main__":
    main()
