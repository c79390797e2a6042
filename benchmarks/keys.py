"""From a key to the next item, in Chromium against `fewlabel serve`, which retrains meanwhile.

    python -m benchmarks keys --data DATA [--keys 200]

It labels banking77 (77 classes) and clinc150 (150), and takes about 4 minutes.
"""

import argparse
import csv
import os
import shutil
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from benchmarks.in_process import sign_in, work  # isort: split

from django.test import Client

from benchmarks.report import table
from benchmarks.servers import serving
from labeling.models import User
from labeling.services import datasets, items
from labeling.services.ingest import NewItem

ITEMS, KNOWN = 3_000, 300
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


def label(user: User, client: Client, pool: Path, keys: int) -> list[object]:
    with pool.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))[:ITEMS]
    truth = [row["label"] for row in rows]
    classes = sorted(set(truth))
    dataset = datasets.create_dataset(user=user, name="texts", kind="text", classes=classes)
    new = [
        NewItem("", at, {"text": row["text"]}, row["label"] if at < KNOWN else None)
        for at, row in enumerate(rows)
    ]
    items.add_items(user=user, dataset=dataset, items=new)
    work()
    with serving(os.environ) as url, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        cookie = {"name": "sessionid", "value": client.session.session_key, "url": url}
        page.context.add_cookies([cookie])
        page.goto(f"{url}datasets/{dataset.pk}/label/")
        page.evaluate(STOPWATCH)
        for _ in range(keys):
            page.locator("#item").wait_for()
            name = truth[int(page.locator("#item-id").text_content().split()[-1])]
            if page.locator(".highlighted bdi").all_text_contents() != [name]:
                page.keyboard.insert_text(name)
            time.sleep(SECONDS_AN_ITEM)
            page.keyboard.press("Enter")
            time.sleep(0.1)
        times = [f"{each:.0f} ms" for each in np.percentile(page.evaluate("times"), [50, 95])]
        size = f"{page.evaluate(SCRIPT_BYTES) / 1000:.0f} KB"
    return [pool.parent.name, len(classes), *times, size]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    parser.add_argument("--keys", type=int, default=200, help="answers to time on each data set")
    options = parser.parse_args()
    user, client = sign_in()
    pools = [options.data / name / "pool.csv" for name in ("banking77", "clinc150")]
    table(
        ["Data set", "Classes", "Median", "p95", "JavaScript"],
        (label(user, client, pool, options.keys) for pool in pools),
    )


if __name__ == "__main__":
    main()
