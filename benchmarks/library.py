"""Start-up, `simulate`, and a fit of every method that needs no torch, on arrays of awkward shapes.

    python -m benchmarks library [--methods poisson harmonic] [--shapes Wide]

Times are CPU seconds for a fit and the probabilities of 1,000 rows, followed by the accuracy on the
unlabelled rows. A fit is stopped after 30 CPU seconds. It takes 10 to 20 minutes.
"""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.inputs import INPUTS
from benchmarks.report import duration, table
from benchmarks.servers import FEWLABEL
from sslcore import catalog

LONGEST_FIT = 30


@dataclass(frozen=True)
class Shape:
    rows: int
    columns: int
    classes: int
    labels: int
    is_sparse: bool = False

    def arrays(self) -> tuple[Any, np.ndarray, np.ndarray]:
        rng, at = np.random.default_rng(0), np.arange(self.rows)
        truth = at % self.classes
        if self.is_sparse:  # 30 words a row, a third of them from its class's own 40.
            words = rng.integers(self.columns, size=(self.rows, 30))
            words[:, :10] = 40 * truth[:, None] + rng.integers(40, size=(self.rows, 10))
            places = at.repeat(30), words.ravel()
            X = sparse.csr_array((np.ones(words.size), places), (self.rows, self.columns))
        else:
            hidden = 1.5 * rng.standard_normal((self.classes, 16))[truth]
            hidden += rng.standard_normal(hidden.shape)
            X = hidden @ rng.standard_normal((16, self.columns)) / 4
        return X, np.where(at < self.labels, truth, -1), truth


SHAPES = {
    "50 rows": Shape(50, 16, 2, 6),
    "Sparse": Shape(2_000, 50_000, 5, 100, is_sparse=True),
    "Wide": Shape(2_000, 3_000, 2, 20),
    "500 classes": Shape(3_000, 32, 500, 1_500),
    "5,000 rows": Shape(5_000, 32, 10, 100),
    "50,000 rows": Shape(50_000, 32, 10, 100),
}


def fit(name: str, shape: Shape, result: Any) -> None:
    warnings.simplefilter("ignore")
    X, y, truth = shape.arrays()
    resource.setrlimit(resource.RLIMIT_CPU, (LONGEST_FIT, LONGEST_FIT))
    start = time.process_time()
    try:
        model = catalog.load(name)().fit(X, y)
        model.predict_proba(X[:1_000])
    except ValueError:
        result.send("refused")
    else:
        right = (model.transduction_ == truth)[y < 0].mean()
        result.send(f"{duration(time.process_time() - start)}, {right:.0%}")


def timed_fit(name: str, shape: Shape) -> str:
    """In a process of its own, which can be stopped."""
    catalog.load(name)
    mine, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=fit, args=(name, shape, theirs))
    process.start()
    process.join()
    if process.exitcode > 0:
        return "failed"
    return mine.recv() if mine.poll() else "stopped"


def commands() -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"FEWLABEL_HOME": home, "FEWLABEL_TEXT_ENCODER": "none"}
        pool, _ = replace(INPUTS["labels"], items=2_000, labels=2_000).write(Path(home))
        python = [sys.executable, "-c"]
        for title, command in {
            "`fewlabel --help`": [FEWLABEL, "--help"],
            "`fewlabel methods`": [FEWLABEL, "methods"],
            "`fewlabel adduser`, which first sets up the database": [FEWLABEL, "adduser", "a"],
            "`fewlabel adduser` again": [FEWLABEL, "adduser", "b"],
            "`fewlabel simulate` on 2,000 texts": [FEWLABEL, "simulate", pool],
            "`import sslcore.catalog`": [*python, "import sslcore.catalog"],
            '`catalog.load("poisson")`': [
                *python,
                "from sslcore.catalog import *; load('poisson')",
            ],
        }.items():
            start = time.perf_counter()
            subprocess.run(command, env=env, check=True, capture_output=True)
            yield [title, duration(time.perf_counter() - start)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--methods", nargs="+", help="only these, and no commands")
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    options = parser.parse_args()
    if not options.methods:
        table(["Command", "Wall time"], commands())
    classifiers = [name for name, each in catalog.METHODS.items() if not each.deep]
    table(
        ["Method", *options.shapes],
        (
            [f"`{name}`", *(timed_fit(name, SHAPES[shape]) for shape in options.shapes)]
            for name in options.methods or classifiers
        ),
    )


if __name__ == "__main__":
    main()
