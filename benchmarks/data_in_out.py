"""Import and export: through the HTTP API beside Label Studio, and of large files by command.

    python -m benchmarks data_in_out [--label-studio VENV/bin/label-studio] [--rows 100000 1000000]

Both servers start on loopback with SQLite in a temporary folder, one after the other, and get the
same files. An import is timed from the start of the upload until its items are there. The commands
use the database in DATABASE_URL, if that is set. It takes about 7 minutes, and Label Studio 2 more.
"""

import argparse
import json
import os
import random
import secrets
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.report import duration, print_header, print_row, table
from benchmarks.servers import FEWLABEL, Api, label_studio_server, server

CLASSES = [f"class {number}" for number in range(10)]
WORDS = (
    "a lamp bulb shade cable switch plug arrived broke flickers hums late twice today never "
    "please refund replace send my the new old order invoice again still dim hot thanks"
)
INTERFACE = (
    '<View><Text name="text" value="$text"/><Choices name="label" toName="text">'
    + "".join(f'<Choice value="{name}"/>' for name in CLASSES)
    + "</Choices></View>"
)


def lines(count: int, *, labelled: bool) -> Iterator[str]:
    rng, words = random.Random(0), WORDS.split()
    yield "text,label\n" if labelled else "text\n"
    for number in range(count):
        text = " ".join(rng.choices(words, k=rng.randint(8, 24)))
        yield f"{text},{CLASSES[number % 10]}\n" if labelled else f"{text}\n"


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return round(time.perf_counter() - start, 3), result


def load(api: Api, content: str) -> str:
    body = {"name": "texts", "kind": "text", "classes": CLASSES}
    path = f"datasets/{api('POST', 'datasets/', json=body).json()['id']}/"
    job = api("POST", f"{path}imports/", files={"file": ("texts.csv", content)}).json()
    while job["state"] in ("queued", "running"):
        time.sleep(0.05)
        job = api("GET", f"jobs/{job['id']}/").json()
    assert job["report"]["added"] == content.count("\n") - 1, job
    return path


def fewlabel(plain: str, labelled: str) -> tuple[dict[str, float], bytes]:
    """The timings, and the labelled items as tasks for Label Studio."""
    with server() as api:
        path = load(api, labelled)
        while api("GET", path).json()["jobs"]:
            time.sleep(0.5)
        seconds, replies = {}, {}
        for name in ("csv", "label-studio", "jsonl", "xlsx", "parquet"):
            address = f"{path}export.{name}"
            seconds[f"export {name}"], replies[name] = timed(lambda a=address: api("GET", a))
        assert replies["csv"].text.count(",human,") == labelled.count("\n") - 1
        seconds["import"], _ = timed(lambda: load(api, plain))
    return seconds, replies["label-studio"].content


def label_studio(program: str, plain: str, tasks: bytes) -> dict[str, float]:
    with label_studio_server(program) as call:

        def project_of(name: str, content: str | bytes) -> tuple[str, int]:
            body = {"title": name, "label_config": INTERFACE}
            path = f"api/projects/{call('POST', 'api/projects/', json=body).json()['id']}/"
            return path, call("POST", f"{path}import", files={"file": (name, content)}).json()[
                "task_count"
            ]

        path, _ = project_of("tasks.json", tasks)
        seconds, replies = {}, {}
        for name, kind in [("csv", "CSV"), ("label-studio", "JSON")]:
            address = f"{path}export?exportType={kind}"
            seconds[f"export {name}"], replies[name] = timed(lambda a=address: call("GET", a))
        assert labels_in(replies["label-studio"].content) == labels_in(tasks)
        seconds["import"], (_, count) = timed(lambda: project_of("texts.csv", plain))
        assert count == plain.count("\n") - 1
    return seconds


def labels_in(tasks: bytes) -> list[tuple[str, list[str]]]:
    return sorted(
        (task["data"]["text"], task["annotations"][0]["result"][0]["value"]["choices"])
        for task in json.loads(tasks)
    )


def answers_beside_an_import(content: str) -> list[float]:
    """How long answers to one data set take while a file goes into another."""
    with server() as api, ThreadPoolExecutor() as threads:
        path = load(api, "".join(lines(5_000, labelled=False)))
        importing = threads.submit(load, Api(api.url, api.token), content)
        waits = []
        while not importing.done():
            (query,) = api("POST", f"{path}queries/", json={"count": 1}).json()
            address, body = f"queries/{query['id']}/answer/", {"label": CLASSES[len(waits) % 10]}
            waits.append(timed(partial(api, "POST", address, json=body))[0])
            time.sleep(0.05)
        importing.result()
    return waits


def write_files(folder: Path, rows: int) -> None:
    """In a process of its own, since a command's peak memory starts at its parent's."""
    import numpy as np
    import pyarrow as pa
    from pyarrow import csv, parquet

    from benchmarks.inputs import numbers

    columns = pa.table(numbers(np.arange(rows) % 10, np.random.default_rng(0), width=64))
    csv.write_csv(columns, folder / "table.csv")
    parquet.write_table(columns, folder / "table.parquet")
    with (folder / "texts.csv").open("w") as file:
        file.writelines(lines(rows, labelled=True))


def by_command(rows: int) -> dict[str, str]:
    """Wall time, CPU time and peak memory of each step."""
    figures = {}
    with tempfile.TemporaryDirectory() as home, ProcessPoolExecutor(1) as writer:
        writer.submit(write_files, Path(home), rows).result()
        env, name = os.environ | {"FEWLABEL_HOME": home}, secrets.token_hex(4)
        subprocess.run([FEWLABEL, "migrate"], env=env, check=True, stdout=subprocess.DEVNULL)
        for step, arguments in {
            "Import labelled texts from CSV": ["import", f"{name} texts", "texts.csv"],
            "Export them as CSV": ["export", f"{name} texts", "--output", "out.csv"],
            "Import 64 numbers a row from CSV": ["import", name, "table.csv"],
            "The same from Parquet": ["import", f"{name} typed", "table.parquet"],
            "Export the numbers as CSV": ["export", name, "--output", "out.csv"],
            "The same as Parquet": ["export", f"{name} typed", "--output", "out.parquet"],
        }.items():
            start, command = time.perf_counter(), [FEWLABEL, *arguments]
            process = subprocess.Popen(command, cwd=home, env=env, stdout=subprocess.DEVNULL)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            assert process.returncode == 0, step
            times = map(duration, [time.perf_counter() - start, usage.ru_utime + usage.ru_stime])
            figures[step] = "{} ({} CPU), {:.0f} MB".format(*times, usage.ru_maxrss / 1024)
    return figures


def over_http(options: argparse.Namespace) -> None:
    plain = "".join(lines(options.import_rows, labelled=False))
    ours, tasks = fewlabel(plain, "".join(lines(options.export_rows, labelled=True)))
    theirs = label_studio(options.label_studio, plain, tasks) if options.label_studio else {}
    print_header("Step", "Rows", "Fewlabel", "Label Studio", "Ratio")
    for step, seconds in ours.items():
        rows = options.import_rows if step == "import" else options.export_rows
        rival = theirs.get(step)
        beside = [duration(rival), f"{rival / seconds:.1f}"] if rival else ["", ""]
        print_row(step, f"{rows:,}", duration(seconds), *beside)
    waits = sorted(answers_beside_an_import(plain))
    print(
        f"\nDuring that import, {len(waits)} answers to another data set took "
        f"{duration(statistics.median(waits))} in the median and {duration(waits[-1])} at most."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    option = parser.add_argument
    option("--label-studio", metavar="PROGRAM", help="installed in its own venv")
    option("--import-rows", type=int, default=100_000, help="over HTTP; 0 skips that part")
    option("--export-rows", type=int, default=10_000, help="over HTTP")
    option("--rows", type=int, nargs="*", default=[100_000, 1_000_000], help="by command; Linux")
    options = parser.parse_args()
    os.environ["FEWLABEL_TEXT_ENCODER"] = "none"  # Embedding is no part of an import.
    if sizes := [by_command(rows) for rows in options.rows]:
        header = ["By command", *(f"{rows:,} rows" for rows in options.rows)]
        table(header, ([step, *(each[step] for each in sizes)] for step in sizes[0]))
    if options.import_rows:
        over_http(options)


if __name__ == "__main__":
    main()
