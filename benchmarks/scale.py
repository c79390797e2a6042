"""Large data sets from import to certificate on a real server, with each step's time and memory.

    python -m benchmarks scale [--rows 10000 100000 1000000] [--texts 100000]

The tables take about 8 minutes and the texts, which are embedded, about 10. All data is generated.
One annotator answers 10 queries a second. They start as soon as there is a query and never wait
for a round, except that after 20 answers to texts they wait for the embeddings.
"""

import argparse
import statistics
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
from pyarrow import csv

from benchmarks.report import table
from benchmarks.servers import Api, server

CLASSES, RATE, BEFORE_EMBEDDINGS = 10, 10, 20
TOPICS = """
invoice charge fee price billed receipt payment overcharged statement cost
refund return reimburse money back credit repay compensation chargeback exchange
parcel delivery courier shipping tracking package arrived late postman warehouse
password login locked username sign access code reset authentication account
crash error broken freeze bug glitch blank failing stuck slow
feature suggestion wish idea add support option improve request integration
cancel terminate close quit stop unsubscribe leave end notice contract
upgrade premium plan tier seats enterprise larger storage business trial
privacy personal data consent delete cookies policy tracked shared erase
job vacancy career hiring apply interview salary resume internship position
"""
COMMON = """
my the our is was has not still again please help with about for today yesterday since last week
can you why how when I we need want got see think know thanks hello urgent team this that it
"""


def made_up_table(rows: int, rng: np.random.Generator) -> tuple[dict[str, Any], np.ndarray]:
    """64 noisy columns from 16 hidden ones, in which each class has four overlapping clusters."""
    centres, mixing = 1.5 * rng.standard_normal((4 * CLASSES, 16)), rng.standard_normal((16, 64))
    cluster = rng.integers(len(centres), size=rows)
    hidden = centres[cluster] + rng.standard_normal((rows, 16))
    columns = {
        f"x{number}": (hidden @ weights / 4 + 0.3 * rng.standard_normal(rows)).round(4)
        for number, weights in enumerate(mixing.T)
    }
    return columns, cluster % CLASSES


def made_up_texts(rows: int, rng: np.random.Generator) -> tuple[dict[str, Any], np.ndarray]:
    """Three words of the text's own topic, at times one of another, and common ones."""
    topics, common = [line.split() for line in TOPICS.strip().splitlines()], COMMON.split()
    truth, texts = rng.integers(CLASSES, size=rows), []
    for own in truth.tolist():
        about = [own] * 3 + rng.integers(CLASSES, size=rng.integers(3)).tolist()
        words = [topics[topic][rng.integers(10)] for topic in about]
        words += [common[at] for at in rng.integers(len(common), size=rng.integers(4, 10))]
        texts.append(" ".join(rng.permutation(words)))
    return {"text": texts}, truth


@contextmanager
def peak_memory(figures: dict[str, float]) -> Iterator[None]:
    """Of all the processes that this one started, together."""
    done = threading.Event()

    def watch() -> None:
        while not done.wait(0.25):
            with suppress(psutil.NoSuchProcess):
                children = psutil.Process().children(recursive=True)
                total = sum(child.memory_info().rss for child in children) / 1024**3
                figures["Peak memory, GB"] = max(figures.get("Peak memory, GB", 0), total)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def upload(api: Api, kind: str, file: Path) -> str:
    body = {"name": file.stem, "kind": kind, "classes": [f"c{n}" for n in range(CLASSES)]}
    path = f"datasets/{api('POST', 'datasets/', json=body).json()['id']}/"
    with file.open("rb") as content:
        job = api("POST", f"{path}imports/", files={"file": content}).json()
    while job["state"] in ("queued", "running"):
        time.sleep(0.1)
        job = api("GET", f"jobs/{job['id']}/").json()
    if job["error"]:
        raise SystemExit(job["error"])
    return path


def label(api: Api, path: str, kind: str, truth: np.ndarray) -> dict[str, float]:
    leases, answers, rounds = [], [], {}
    while not (state := api("GET", path).json())["certificates"]:
        if state["problems"]:
            raise SystemExit(state["problems"])
        if latest := state["round"]:
            rounds[latest["id"]] = latest
        embedded = kind != "text" or (latest and latest["features"] == "embeddings")
        if len(answers) >= BEFORE_EMBEDDINGS and not embedded:
            time.sleep(1)
            continue
        started = time.perf_counter()
        queries = api("POST", f"{path}queries/", json={"count": 2}).json()
        leases.append(time.perf_counter() - started)
        for query in queries:
            started, answer = time.perf_counter(), f"c{truth[int(query['item']['external_id'])]}"
            api("POST", f"queries/{query['id']}/answer/", json={"label": answer})
            answers.append(time.perf_counter() - started)
            time.sleep(max(1 / RATE - answers[-1], 0))
        if not queries:
            time.sleep(0.1)
    begun = datetime.fromisoformat(state["certificates"][0]["issued_at"])
    first, *later = rounds.values()
    return {
        "First round, with features and graph, s": first["seconds"],
        "Later rounds, median, s": statistics.median(each["seconds"] for each in later),
        "Writing the certificate, s": (datetime.now(UTC) - begun).total_seconds(),
        "Handing out queries, median, ms": 1000 * statistics.median(leases),
        "An answer, p95, ms": 1000 * statistics.quantiles(answers, n=20)[-1],
        "Candidates that another process fitted": sum(each["fitted_by_others"] for each in later),
        "Answers": len(answers),
        "Accepted": state["counts"]["accepted"],
    }


def export(api: Api, path: str, truth: np.ndarray, file: Path) -> dict[str, float]:
    started = time.perf_counter()
    with file.open("wb") as out:
        out.writelines(api("GET", f"{path}export.csv", stream=True).iter_content(2**20))
    seconds = time.perf_counter() - started
    wanted = csv.ConvertOptions(include_columns=["label", "label_source"])
    labels, sources = (each.to_numpy() for each in csv.read_csv(file, convert_options=wanted))
    right = (labels == np.char.add("c", truth.astype(str)))[sources == "accepted"]
    return {"Of those right, %": 100 * right.mean(), "Export, s": seconds}


def run(kind: str, rows: int) -> dict[str, float]:
    make = made_up_texts if kind == "text" else made_up_table
    columns, truth = make(rows, np.random.default_rng(1))
    figures: dict[str, float] = {}
    with tempfile.TemporaryDirectory() as folder, server() as api, peak_memory(figures):
        file = Path(folder) / f"{kind}{rows}.csv"
        csv.write_csv(pa.table({"id": np.arange(rows), **columns}), file)
        del columns
        started = time.perf_counter()
        path = upload(api, kind, file)
        figures["Upload and import, until the first query, s"] = time.perf_counter() - started
        figures |= label(api, path, kind, truth)
        figures["From upload to certificate, s"] = time.perf_counter() - started
        figures |= export(api, path, truth, file)
    figures["Peak memory, GB"] = figures.pop("Peak memory, GB")
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--texts", type=int, nargs="*", default=[100_000])
    args = parser.parse_args()
    cases = [("table", rows) for rows in args.rows] + [("text", rows) for rows in args.texts]
    results = [run(kind, rows) for kind, rows in cases]
    header = [f"{rows:,} {'texts' if kind == 'text' else 'x 64'}" for kind, rows in cases]
    rows = [[name, *(_short(each[name]) for each in results)] for name in results[0]]
    table(["", *header], rows)


def _short(value: float) -> str:
    return f"{value:,.0f}" if isinstance(value, int) or value >= 100 else f"{value:.1f}"


if __name__ == "__main__":
    main()
