"""Mean error with 100 labels over the 12 splits of Chapelle, Schoelkopf and Zien's benchmark."""

import argparse
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.metrics import euclidean_distances
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from benchmarks.report import print_header, print_row
from sslcore import catalog
from sslcore.arrays import Matrix
from sslcore.graphs import knn_graph

SETS = ("g241c", "g241d", "digit1", "usps", "coil", "text")
BASELINES = ("1-NN", "tuned SVM")


def load(folder: Path) -> tuple[Matrix, np.ndarray, np.ndarray]:
    arrays = np.load(folder / "data.npz")
    X = arrays["X"] if "X" in arrays else sparse.load_npz(folder / "X.npz").tocsr()
    return X, arrays["y"].astype(int), arrays["labelled_100"]


def baseline(name: str, X: Matrix, y: np.ndarray) -> np.ndarray:
    rows, labels = X[y >= 0], y[y >= 0]
    if name == "1-NN":
        return KNeighborsClassifier(1).fit(rows, labels).predict(X)
    gamma = 1 / euclidean_distances(rows, squared=True).mean()
    grid = {"C": [1, 10, 100], "gamma": gamma * np.array([0.1, 0.3, 1, 3, 10])}
    return (
        GridSearchCV(SVC(), grid, cv=KFold(5, shuffle=True, random_state=0))
        .fit(rows, labels)
        .predict(X)
    )


def mean_error(name: str, X: Matrix, truth: np.ndarray, splits: np.ndarray) -> float:
    model = None if name in BASELINES else catalog.load(name)()
    # The graph that the method would build for itself, built once for all splits.
    on_graph = model is not None and catalog.METHODS[name].uses_graph
    cached = {"graph": knn_graph(X, model.n_neighbors)} if on_graph else {}
    errors = []
    for labelled in splits:
        y = np.full(len(truth), -1)
        y[labelled] = truth[labelled]
        guesses = baseline(name, X, y) if model is None else model.fit(X, y, **cached).transduction_
        errors.append(np.mean((guesses != truth)[y < 0]))
    return 100 * float(np.mean(errors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="folder that holds sslbook_*")
    parser.add_argument("methods", nargs="*")
    options = parser.parse_args()
    sets = [load(options.data / f"sslbook_{name}") for name in SETS]
    classical = [name for name, method in catalog.METHODS.items() if not method.deep]
    print_header("method", *SETS)
    for name in options.methods or [*BASELINES, *classical]:
        print_row(name, *(f"{mean_error(name, *arrays):.1f}" for arrays in sets))


if __name__ == "__main__":
    main()
