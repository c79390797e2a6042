"""Two moons: the accuracy targets, and Poisson learning's solvers beside their rivals."""

import argparse
import time
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.datasets import make_moons
from sklearn.metrics import accuracy_score, precision_recall_fscore_support
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.methods.inputs import draw_labels
from benchmarks.report import print_header, print_row
from sslcore import catalog
from sslcore.graphs import knn_graph
from sslcore.transductive.poisson import SOLVERS

# Noise, and how far the lower moon is moved from scikit-learn's position.
SHAPES = {
    "apart": (0.1, (0, 0)),
    "tight": (0.17, (0, 0)),
    "overlapping": (0.3, (0, 0)),
    "nested": (0.12, (-0.3, 0.2)),
}
POISSON = {
    **{f"{solver}, no penalty": {"solver": solver, "regularization": 0} for solver in SOLVERS},
    **{f"{solver}, L1": {"solver": solver, "penalty": "l1"} for solver in ("nesterov", "adam")},
    **{f"{s}, L2": {"solver": s, "penalty": "l2"} for s in ("nesterov", "adam", SOLVERS[0])},
    "default": {},
    "grid search": {"regularization": "grid"},
}
CONTESTANTS = {
    "1-NN": None,
    "Laplace": catalog.load("harmonic")(class_mass=False),
    "Laplace, class mass": catalog.load("harmonic")(),
    "WNLL": catalog.load("wnll")(),
    "Poisson reweighting": catalog.load("poisson_reweighting")(),
    **{f"Poisson: {name}": catalog.load("poisson")(**kw) for name, kw in POISSON.items()},
}


def moons(shape: str, n: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    noise, shift = SHAPES[shape]
    X, truth = make_moons(n, noise=noise, random_state=seed)
    return X + np.outer(truth, shift), truth


def score(model: object, shape: str, n: int, per_class: int, draws: int) -> np.ndarray:
    """Mean accuracy, and macro precision, recall and F1, in percent; then CPU milliseconds."""
    results = []
    for seed in range(draws):
        X, truth = moons(shape, n, seed)
        y, W, start = draw_labels(truth, per_class, seed), knn_graph(X), time.process_time()
        if model is None:
            guesses = KNeighborsClassifier(1).fit(X[y >= 0], y[y >= 0]).predict(X)
        else:
            guesses = model.fit(X, y, graph=W).transduction_
        seconds, pair = time.process_time() - start, (truth[y < 0], guesses[y < 0])
        scores = precision_recall_fscore_support(*pair, average="macro", zero_division=0)[:3]
        results.append([accuracy_score(*pair), *scores, 10 * seconds])
    return 100 * np.mean(results, axis=0)


def draw_picture(path: Path) -> None:
    names = ["Laplace", "Poisson: default", "Poisson: adam, L2"]
    figure = Figure(figsize=(11, 8), layout="constrained")
    for shape, column in zip(SHAPES, figure.subplots(1 + len(names), len(SHAPES)).T, strict=True):
        X, truth = moons(shape, 2000, 0)
        y = draw_labels(truth, 10, 0)
        fits = [CONTESTANTS[name].fit(X, y, graph=knn_graph(X)).transduction_ for name in names]
        for axes, name, labels in zip(column, [shape, *names], [truth, *fits], strict=True):
            axes.scatter(*X.T, c=np.array(["#0072b2", "#e69f00"])[labels], s=3, linewidths=0)
            axes.scatter(*X[y >= 0].T, c="black", s=12, marker="x", linewidths=1)
            share = "true classes" if name == shape else f"{np.mean((labels == truth)[y < 0]):.1%}"
            axes.set_title(f"{name} ({share})", fontsize=10)
            axes.set_axis_off()
    figure.savefig(path, dpi=80)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=10, help="data sets to average over")
    parser.add_argument("--picture", type=Path, help="where to save a picture of the first draw")
    options = parser.parse_args()
    if options.picture:
        draw_picture(options.picture)

    print_header("2,000 points, 10 labels a class", *SHAPES)
    for name, model in CONTESTANTS.items():
        results = (score(model, shape, 2000, 10, options.draws) for shape in SHAPES)
        print_row(name, *(" / ".join(f"{value:.1f}" for value in r[:4]) for r in results))
    print_header("10,000 tight points, labels a class", "1", "2", "3", "4", "CPU ms")
    for name, model in CONTESTANTS.items():
        results = [score(model, "tight", 10_000, count, options.draws) for count in (1, 2, 3, 4)]
        cells = (" / ".join(f"{value:.1f}" for value in r[:4]) for r in results)
        print_row(name, *cells, f"{np.mean([r[4] for r in results]):.0f}")


if __name__ == "__main__":
    main()
