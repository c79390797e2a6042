"""Fashion-MNIST with 10 labels a class: CPU time, peak memory and accuracy, one thread.

Alone, it fits every method to 7,000 and to 70,000 rows. With --peers, it fits the methods that
scikit-learn, GraphLearning or sslearn also have, side by side. Needs Linux.
"wnll:equal" is told that the classes are equally large; "wnll:mass" normalises their mass alone.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.methods.inputs import draw_labels, fashion_mnist
from benchmarks.report import print_header, print_row
from sslcore import catalog

PEERS = {
    "poisson": ["graphlearning"],
    "harmonic": ["graphlearning", "scikit_learn"],
    "label_spreading": ["graphlearning", "scikit_learn"],
    "wnll": ["graphlearning"],
    "poisson_reweighting": ["graphlearning"],
    "poisson_mbo": ["graphlearning"],
    "p_laplace": ["graphlearning"],
    "eikonal": ["graphlearning"],
    "self_training": ["scikit_learn", "sslearn"],
    "co_training": ["sslearn"],
    "tri_training": ["sslearn"],
    "co_forest": ["sslearn"],
}


def measure(python: str, library: str, method: str, inputs: list[Path]) -> dict[str, float]:
    """The mean over the inputs. A failure raises CalledProcessError."""
    threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    runs = []
    for path in inputs:
        command = [python, "-m", "benchmarks.methods.one_fit", library, method, str(path)]
        done = subprocess.run(command, env=os.environ | threads, capture_output=True, check=True)
        runs.append(json.loads(done.stdout.splitlines()[-1]))
    return {key: float(np.mean([run[key] for run in runs])) for key in runs[0]}


def cells(result: dict[str, float]) -> list[str]:
    return [f"{result['accuracy']:.1f}", f"{result['seconds']:.2f}", f"{result['megabytes']:.0f}"]


def alone(methods: list[str], small: list[Path], full: list[Path]) -> None:
    print_header("method", "accuracy %", "CPU s", "peak MB", "CPU s, 7,000 rows", "ratio")
    for method in methods:
        few, many = (measure(sys.executable, "sslcore", method, paths) for paths in (small, full))
        ratio = many["seconds"] / few["seconds"]
        print_row(method, *cells(many), f"{few['seconds']:.2f}", f"{ratio:.1f}")


def side_by_side(methods: list[str], python: str, inputs: list[Path]) -> None:
    print_header("method", "library", "accuracy %", "CPU s", "peak MB", "times our CPU")
    for method in methods:
        ours = measure(sys.executable, "sslcore", method, inputs)
        print_row(method, "sslcore", *cells(ours), "")
        for library in PEERS[method]:
            try:
                theirs = measure(python, library, method, inputs)
            except subprocess.CalledProcessError as failure:
                reason = failure.stderr.decode().strip().rpartition("\n")[2]
                print_row("", library, f"fails: {reason}", "", "", "")
            else:
                print_row("", library, *cells(theirs), f"{theirs['seconds'] / ours['seconds']:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds fashion_mnist")
    parser.add_argument("--peers", help="the Python of an environment with the other libraries")
    parser.add_argument("--draws", type=int, default=1, help="label draws to average over")
    parser.add_argument("methods", nargs="*")
    options = parser.parse_args()
    X, truth = fashion_mnist(options.data)
    with tempfile.TemporaryDirectory() as folder:

        def save(rows: int, seed: int) -> Path:
            path = Path(folder, f"{rows}_{seed}.npz")
            np.savez(path, X=X[:rows], y=draw_labels(truth[:rows], 10, seed), truth=truth[:rows])
            return path

        small, full = ([save(n, seed) for seed in range(options.draws)] for n in (7000, len(X)))
        if options.peers:
            side_by_side(options.methods or list(PEERS), options.peers, full)
        else:
            classical = [name for name, method in catalog.METHODS.items() if not method.deep]
            alone(options.methods or classical, small, full)


if __name__ == "__main__":
    main()
