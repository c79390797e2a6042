"""The time of a warm round, and the memory that choosing a batch takes.

    OMP_NUM_THREADS=1 python -m benchmarks.round_speed [--text DATA/banking77/pool.csv] [--million]

A round is fit, blend and a ranking of 300 queries. It is warm: the features, the graph and a record
of earlier rounds exist. Times are CPU seconds, so other work on the machine changes them little.
"""

import argparse
import csv
import statistics
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification
from sklearn.semi_supervised import LabelSpreading

from sslcore.active.strategies import STRATEGIES, choose
from sslcore.features.encoder import choose_encoder, class_prompt, embed
from sslcore.learner import Model, Record, learn
from sslcore.learner.lesson import Lesson
from sslcore.learner.members import portfolio
from sslcore.pool import NEIGHBOURS, Neighbourhood, Pool, build_pool

QUEUE = 300


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return statistics.median(times)


def rank(pool: Pool, model: Model, strategy: str = "auto") -> np.ndarray:
    labels, rng = model.labels, np.random.default_rng(0)
    return choose(
        pool,
        model,
        labels,
        QUEUE,
        strategy=strategy,
        available=labels < 0,
        pending=np.empty(0, int),
        rng=rng,
    )[0]


def first(count: int, truth: np.ndarray) -> np.ndarray:
    return np.where(np.arange(len(truth)) < count, truth, -1)


def warm_round(pool: Pool, truth: np.ndarray, count: int, names: np.ndarray | None = None) -> float:
    fit = partial(learn, pool, classes=truth.max() + 1, class_vectors=names)
    earlier = fit(first(count // 4, truth), record=Record())
    record = Record().watching(earlier, np.arange(count // 4, count))

    def one_round() -> None:
        model = fit(first(count, truth), record=record)
        record.watching(model, rank(pool, model))

    return seconds(one_round)


def made_up_table(classes: int, rows: int = 70_000) -> tuple[np.ndarray, np.ndarray, Pool]:
    points, truth = make_classification(
        rows, 50, n_informative=20, n_classes=classes, class_sep=2, random_state=0
    )
    return points, truth, build_pool("table", [tuple(row) for row in points.round(4).astype(str)])


def time_tables() -> None:
    for classes in (2, 10):
        points, truth, pool = made_up_table(classes)
        ours = warm_round(pool, truth, 500)
        rival = seconds(partial(LabelSpreading(kernel="knn").fit, points, first(500, truth)), 1)
        print(
            f"70,000 x 50, {classes} classes, 500 labels: round {ours:.2f} s, "
            f"LabelSpreading {rival:.2f} s, ratio {ours / rival:.2f}",
            flush=True,
        )


def time_members() -> None:
    """Each member of the default blend, fitted and applied, at a tenth of the rows and at all."""
    taken: dict[str, list[float]] = {}
    for rows in (7_000, 70_000):
        _, truth, pool = made_up_table(4, rows)
        labels = first(500, truth)
        model = learn(pool, labels, 4, record=Record())
        lesson = Lesson.of(pool, labels, 4, seed=0)[0]
        lesson = lesson.with_teacher(model.candidate.blend, model.scores)
        work = {"graph": partial(Neighbourhood, pool.views.dense, NEIGHBOURS, 0)}
        for member in portfolio(lesson):
            work[member.name] = partial(lambda m, on: m.fit(on)(on.pool.views), member, lesson)
        for name, each in work.items():
            taken.setdefault(name, []).append(seconds(each))
    for name, (small, *large) in taken.items():
        then = f"{large[0]:.2f} s, {large[0] / small:.1f} times" if large else "sits out"
        print(f"{name}: 7,000 rows {small:.2f} s, 70,000 rows {then}")


def time_text(path: Path) -> None:
    with path.open(newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    texts = [row["text"] for row in rows]
    classes, truth = np.unique([row["label"] for row in rows], return_inverse=True)
    encoder = choose_encoder(texts)
    pool = build_pool("text", texts, embeddings=embed(texts, encoder))
    names = embed([class_prompt(name) for name in classes], encoder)
    for count in (500, 2000):
        print(f"{path}, {count} labels: round {warm_round(pool, truth, count, names):.2f} s")


def measure_million() -> None:
    """Choosing reads only the smoothed features and the predictions, so those are repeated."""
    _, truth, pool = made_up_table(10)
    model = learn(pool, first(500, truth), 10, record=Record())
    rows = np.arange(1_000_000) % len(pool)
    pool.views = pool.views[rows]
    scores = {name: values[rows] for name, values in model.scores.items()}
    model = replace(model, proba=model.proba[rows], labels=first(500, truth[rows]), scores=scores)
    for strategy in STRATEGIES:
        tracemalloc.start()
        taken = seconds(partial(rank, pool, model, strategy), 1)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"1,000,000 items, {strategy}: {taken:.2f} s, {peak / 1e6:.0f} MB allocated at most")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, help="also time a CSV file with text and label")
    parser.add_argument("--million", action="store_true", help="also choose among a million items")
    parser.add_argument("--members", action="store_true", help="time only the blend's members")
    options = parser.parse_args()
    if options.members:
        time_members()
    else:
        time_tables()
    if options.text:
        time_text(options.text)
    if options.million:
        measure_million()
