"""How quick the pages are: from a key to the next item, and each page at 100,000 items.

    python benchmarks/pages.py DATA [keys pages] [--items 100000]

`keys` labels banking77 (77 classes) and clinc150 (150) in Chromium against `fewlabel serve`, whose
worker retrains meanwhile. `pages` calls Django in this process, after one visit has had the index
and the map made. A label changes before each call, as it would under a team at work. Set
DATABASE_URL to an empty PostgreSQL database to measure that; all else lives in a temporary folder.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path

import django
import numpy as np

HOME = tempfile.TemporaryDirectory()
os.environ |= {
    "DJANGO_SETTINGS_MODULE": "labeling.settings",
    "DJANGO_ALLOW_ASYNC_UNSAFE": "true",  # Playwright keeps an event loop running.
    "FEWLABEL_CHALLENGERS": "false",
    "FEWLABEL_HOME": HOME.name,
    "FEWLABEL_TEXT_ENCODER": "none",
}
django.setup()

from django.core.management import call_command  # noqa: E402
from django.test import Client  # noqa: E402
from playwright.sync_api import sync_playwright  # noqa: E402

from labeling import limits  # noqa: E402
from labeling.models import Dataset, Job, User  # noqa: E402
from labeling.services import answers, bulk, datasets, items, people, queries  # noqa: E402
from labeling.services.ingest import NewItem  # noqa: E402
from workers.work import run_job  # noqa: E402

REPEATS = 10
SECONDS_AN_ITEM = 0.3
# From the key's own timestamp until the frame that shows another item has been drawn.
STOPWATCH = """() => {
  window.times = [];
  addEventListener("keydown", ({ key, timeStamp }) => {
    if (key !== "Enter") return;
    const shown = () => document.getElementById("item").firstChild;
    const before = shown();
    const look = () => {
      if (shown() === before) return requestAnimationFrame(look);
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => times.push(performance.now() - timeStamp);
      port2.postMessage(0);
    };
    requestAnimationFrame(look);
  }, true);
}"""
SCRIPT_BYTES = """() => performance.getEntriesByType("resource")
  .filter(({ name }) => name.endsWith(".js"))
  .reduce((sum, { decodedBodySize }) => sum + decodedBodySize, 0)"""


def read(data: Path, name: str) -> list[tuple[str, str]]:
    with (data / name / "pool.csv").open(encoding="utf-8", newline="") as file:
        return [(row["text"], row["label"]) for row in csv.DictReader(file)]


def create(user: User, kind: str, rows: list[dict], truth: list[str], known: int) -> Dataset:
    """The first `known` rows come with their labels."""
    dataset = datasets.create_dataset(user=user, name=kind, kind=kind, classes=sorted(set(truth)))
    new = [NewItem("", at, row, truth[at] if at < known else None) for at, row in enumerate(rows)]
    for start in range(0, len(new), limits.ITEMS_PER_REQUEST):
        part = new[start : start + limits.ITEMS_PER_REQUEST]
        items.add_items(user=user, dataset=dataset, items=part)
    work()
    return dataset


def work() -> None:
    while any(run_job(job.pk) for job in Job.objects.ready()):
        pass


def answer(user: User, dataset: Dataset, truth: list[str], count: int) -> None:
    for query in queries.lease_queries(user=user, dataset=dataset, count=count):
        answers.answer_query(user=user, query_id=query.pk, label=truth[query.item.external_id])


@contextmanager
def served() -> Iterator[str]:
    command = [Path(sys.executable).with_name("fewlabel"), "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield next(word for word in process.stdout.readline().split() if "://" in word)
        finally:
            process.terminate()


def keys(user: User, client: Client, options: argparse.Namespace) -> None:
    print("| data set | classes | median | p95 | JavaScript |\n| --- | --- | --- | --- | --- |")
    for name in ("banking77", "clinc150"):
        texts, truth = map(list, zip(*read(options.data, name)[:3000], strict=True))
        dataset = create(user, "text", [{"text": text} for text in texts], truth, known=300)
        with served() as url, sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page()
            cookie = {"name": "sessionid", "value": client.session.session_key, "url": url}
            page.context.add_cookies([cookie])
            page.goto(f"{url}datasets/{dataset.pk}/label/")
            page.evaluate(STOPWATCH)
            for _ in range(options.keys):
                page.locator("#item").wait_for()
                label = truth[int(page.locator("#item-id").text_content().split()[-1])]
                if page.locator(".highlighted bdi").all_text_contents() != [label]:
                    page.keyboard.insert_text(label)
                time.sleep(SECONDS_AN_ITEM)
                page.keyboard.press("Enter")
                time.sleep(0.1)
            median, p95 = np.percentile(page.evaluate("times"), [50, 95])
            size = page.evaluate(SCRIPT_BYTES) / 1000
            print(
                f"| {name} | {len(set(truth))} | {median:.0f} ms | {p95:.0f} ms | {size:.0f} KB |"
            )


def pages(user: User, client: Client, options: argparse.Namespace) -> None:
    print("| state | page | median | slowest | median CPU |\n" + "| --- " * 5 + "|")
    # Each text comes several times, so a number tells its copies apart.
    pairs = list(islice(cycle(read(options.data, "clinc150")), options.items))
    rows = [{"text": f"{text} {at}"} for at, (text, _) in enumerate(pairs)]
    truth = [label for _, label in pairs]
    texts = create(user, "text", rows, truth, known=1000)
    time_pages("texts, learning", client, texts, "what", lambda: answer(user, texts, truth, 1))

    rng = np.random.default_rng(0)
    clusters = rng.integers(5, size=options.items)
    points = 9 * np.eye(5)[clusters] + rng.normal(size=(options.items, 5))
    rows = [dict(zip("vwxyz", point, strict=True)) for point in points.round(4).tolist()]
    names = [f"cluster {number}" for number in clusters]
    table = create(user, "table", rows, names, known=50)
    while not Dataset.objects.get(pk=table.pk).accepted_count:
        answer(user, table, names, 50)
        work()
    ids = list(table.items.in_order().values_list("id", flat=True))

    def relabel(count: int = 1) -> None:
        bulk.label_items(user=user, dataset=table, item_ids=ids[:count], label=names[0])

    time_pages("table, accepted", client, table, "9", relabel)
    relabel(bulk.MOST_ITEMS)
    time_pages("table, all human", client, table, "9", relabel)


def time_pages(
    state: str, client: Client, dataset: Dataset, word: str, change: Callable[[], None]
) -> None:
    site, label = f"/datasets/{dataset.pk}/", dataset.items.in_order().first().human_label.name
    client.get(f"{site}browse/")
    work()
    item = dataset.items.filter(source="human").exclude(queries__state="waiting").last().pk
    addresses = {
        "overview": site,
        "labelling": f"{site}label/",
        "browse": f"{site}browse/",
        "last page": f"{site}browse/?page={dataset.item_count}",
        "search": f"{site}browse/?q={word}",
        "class, by confidence": f"{site}browse/?label={label}&order=least_confident",
        "annotator and flag": f"{site}browse/?annotator=benchmark&flagged=false",
        "more like this": f"{site}browse/?like={item}",
        "one item": f"{site}browse/{item}/",
        "map": f"/api/v1{site}browse/map/",
    }
    for name, address in addresses.items():
        walls, cpus = [], []
        for _ in range(REPEATS):
            change()
            wall, cpu = time.perf_counter(), time.process_time()
            reply = client.get(address)
            walls.append(1000 * (time.perf_counter() - wall))
            cpus.append(1000 * (time.process_time() - cpu))
            if reply.status_code != 200 or b"No item matches" in reply.content:
                sys.exit(f"{address} found nothing: {reply.status_code}")
        figures = np.median(walls), max(walls), np.median(cpus)
        print(f"| {state} | {name} | " + " | ".join(f"{each:.0f} ms" for each in figures) + " |")


def main() -> None:
    parts = {"keys": keys, "pages": pages}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--items", type=int, default=100_000)
    parser.add_argument("--keys", type=int, default=200, help="answers to time on each data set")
    options = parser.parse_args()
    call_command("migrate", verbosity=0)
    user, client = people.create_user(name="benchmark"), Client(headers={"Host": "localhost"})
    client.force_login(user)
    for part in options.parts:
        parts[part](user, client, options)


if __name__ == "__main__":
    main()
