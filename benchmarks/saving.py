"""How many times fewer labels Fewlabel needs than scikit-learn's active learners.

    python -m benchmarks.saving DATA YARDSTICK [--sets a b] [--seeds 3] [--runs FOLDER]

DATA/NAME holds pool.csv and test.csv. YARDSTICK holds the rivals' curves in curves/NAME.json and
the score, saving.py. Every curve of ours comes from `fewlabel simulate --learn-only`.
"""

import argparse
import json
import runpy
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

FEWLABEL = str(Path(sys.executable).with_name("fewlabel"))


def simulate(data: Path, budget: int, seed: int, names: bool, runs: Path) -> dict[str, Any]:
    saved = runs / f"{data.name}-{seed}{'' if names else '-no-names'}.json"
    if not saved.exists():
        command = [FEWLABEL, "simulate", str(data / "pool.csv"), "--test", str(data / "test.csv")]
        command += ["--learn-only", "--json", "--budget", str(budget), "--seed", str(seed)]
        done = subprocess.run(
            command + ([] if names else ["--no-class-names"]), capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr)
        saved.write_text(done.stdout)
    return json.loads(saved.read_text())


def table(options: argparse.Namespace, references: dict[str, Any], names: bool) -> dict[str, Any]:
    compare = runpy.run_path(str(options.yardstick / "saving.py"))["compare"]
    print("| set | budget | accuracy | saving vs best | vs random |\n|" + " --- |" * 5)
    scores = {}
    for name, reference in references.items():
        budget = reference["labels"][-1]
        runs = [
            simulate(options.data / name, budget, seed, names, options.runs)
            for seed in range(options.seeds)
        ]
        accuracy = statistics.mean(run["curve"][-1]["test_accuracy"] for run in runs)
        scores[name] = compare(reference, runs)
        best, random = scores[name]["vs_best"], scores[name]["vs_random"]
        print(f"| {name} | {budget} | {accuracy:.1%} | {best:.2f} | {random:.2f} |", flush=True)
    return scores


def summarise(title: str, scores: dict[str, Any]) -> None:
    for name, average in (
        ("geometric mean", statistics.geometric_mean),
        ("median", statistics.median),
    ):
        best, random = (
            average([score[rival] for score in scores.values()])
            for rival in ("vs_best", "vs_random")
        )
        print(f"| {name}{title} | | | {best:.2f} | {random:.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("yardstick", type=Path)
    parser.add_argument("--sets", nargs="+", help="default: every set that has curves")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--runs", type=Path, help="keep the runs here, and reuse those found")
    options = parser.parse_args()
    curves = options.yardstick / "curves"
    sets = options.sets or sorted(path.stem for path in curves.glob("*.json"))
    references = {name: json.loads((curves / f"{name}.json").read_text()) for name in sets}
    with tempfile.TemporaryDirectory() as scratch:
        options.runs = options.runs or Path(scratch)
        options.runs.mkdir(exist_ok=True)
        scores = table(options, references, names=True)
        summarise("", scores)
        if texts := {name: each for name, each in references.items() if each["encoder"]}:
            print("\nText sets with class names withheld:\n")
            withheld = table(options, texts, names=False)
            summarise(", text sets", withheld)
            summarise(", all sets", scores | withheld)


if __name__ == "__main__":
    main()
