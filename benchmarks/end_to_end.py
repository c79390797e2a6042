"""The main job on a real server: upload a pool without its labels, answer over REST, export.

    python -m benchmarks.end_to_end DATA/banking77/pool.csv [--rate 10]

The annotator answers from the hidden `label` column at a steady rate and never waits for a round.
With DATABASE_URL and REDIS_URL unset, `fewlabel serve` runs on SQLite in a temporary folder.
"""

import argparse
import csv
import io
import json
import statistics
import sys
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks.servers import Api, server


def upload(api: Api, rows: list[dict[str, str]], classes: list[str]) -> str:
    kind = "text" if "text" in rows[0] else "table"
    created = api("POST", "datasets/", json={"name": "pool", "kind": kind, "classes": classes})
    path = f"datasets/{created.json()['id']}/"
    file = io.StringIO()
    writer = csv.DictWriter(file, [name for name in rows[0] if name != "label"], "", "ignore")
    writer.writeheader()
    writer.writerows(rows)
    job = api("POST", f"{path}imports/", files={"file": ("pool.csv", file.getvalue())}).json()
    while job["state"] in ("queued", "running"):
        time.sleep(0.1)
        job = api("GET", f"jobs/{job['id']}/").json()
    if job["error"]:
        sys.exit(job["error"])
    return path


def annotate(api: Api, path: str, truth: dict[str, str], rate: float) -> dict[str, Any]:
    reasons: Counter[str] = Counter()
    waits = []
    while api("GET", path).json()["phase"] != "done":
        queries = api("POST", f"{path}queries/", json={"count": 5}).json()
        for query in queries:
            started = time.perf_counter()
            label = truth[query["item"]["external_id"]]
            api("POST", f"queries/{query['id']}/answer/", json={"label": label})
            reasons[query["reason"]] += 1
            waits.append(time.perf_counter() - started)
            time.sleep(max(1 / rate - waits[-1], 0))
        if not queries:
            time.sleep(0.1)
    return {
        "answers": reasons.total(),
        "reasons": dict(reasons),
        "median_answer_ms": round(1000 * statistics.median(waits), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pool", type=Path, help="a CSV file with `id` and `label` columns")
    parser.add_argument("--rate", type=float, default=10, help="answers a second; inf for no pause")
    args = parser.parse_args()
    with args.pool.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    truth = {row["id"]: row["label"] for row in rows}

    with server() as api:
        started = time.perf_counter()
        path = upload(api, rows, sorted(set(truth.values())))
        result = annotate(api, path, truth, args.rate)
        exported = list(csv.DictReader(io.StringIO(api("GET", f"{path}export.csv").text)))
        certificates = api("GET", path).json()["certificates"]

    accepted = [row for row in exported if row["label_source"] == "accepted"]
    right = sum(row["label"].casefold() == truth[row["id"]].casefold() for row in accepted)
    result |= {
        "rows": len(rows),
        "labelled": sum(bool(row["label"]) for row in exported),
        "accepted": len(accepted),
        "accepted_accuracy": round(right / len(accepted), 4) if accepted else None,
        "certificates": [each["state"] for each in certificates],
        "seconds": round(time.perf_counter() - started),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
