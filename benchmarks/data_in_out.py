"""Import and export through the HTTP API, beside Label Studio, and the memory for a million rows.

    python -m benchmarks.data_in_out [--label-studio VENV/bin/label-studio] [--memory-rows 1000000]

Both servers start on loopback with SQLite in a temporary folder, one after the other, and get the
same files. An import is timed from the start of the upload until its items are there.
"""

import argparse
import json
import os
import random
import secrets
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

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


def memory(rows: int) -> None:
    with tempfile.TemporaryDirectory() as home:
        source = Path(home, "texts.csv")
        with source.open("w") as file:
            file.writelines(lines(rows, labelled=True))
        name = f"texts {secrets.token_hex(4)}"
        steps = {"import": ["import", name, source]}
        for kind in ("csv", "jsonl", "parquet", "xlsx"):
            steps[f"export {kind}"] = ["export", name, "--output", Path(home, f"out.{kind}")]
        for step, arguments in steps.items():
            env = os.environ | {"FEWLABEL_HOME": home}
            process = subprocess.Popen([FEWLABEL, *arguments], env=env, stdout=subprocess.DEVNULL)
            _, process.returncode, usage = os.wait4(process.pid, 0)
            assert process.returncode == 0
            cpu, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
            print(f"{step} of {rows:,} labelled rows: {cpu:.1f} CPU s, {peak:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--label-studio", metavar="PROGRAM", help="installed in its own venv")
    parser.add_argument("--import-rows", type=int, default=100_000, help="0 skips the timings")
    parser.add_argument("--export-rows", type=int, default=10_000)
    parser.add_argument("--memory-rows", type=int, default=0, help="through the commands; Linux")
    options = parser.parse_args()
    os.environ["FEWLABEL_TEXT_ENCODER"] = (
        "none"  # Embedding follows an import; it is no part of it.
    )
    if options.memory_rows:  # First, since a child's peak starts at its parent's size.
        memory(options.memory_rows)
    if not options.import_rows:
        return
    plain = "".join(lines(options.import_rows, labelled=False))
    ours, tasks = fewlabel(plain, "".join(lines(options.export_rows, labelled=True)))
    theirs = label_studio(options.label_studio, plain, tasks) if options.label_studio else {}
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    for step, seconds in ours.items():
        rows = options.import_rows if step == "import" else options.export_rows
        line = f"{step} of {rows:,} rows: {seconds:.2f} s ({rows / seconds:,.0f} rows/s)"
        if step in theirs:
            line += (
                f"; Label Studio {theirs[step]:.2f} s, {theirs[step] / seconds:.1f} times as long"
            )
        print(line)


if __name__ == "__main__":
    main()
