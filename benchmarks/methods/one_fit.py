"""Time one fit in a fresh process: python one_fit.py LIBRARY METHOD INPUT.npz.

It runs under the peers' interpreter too, so it imports a library only when asked for it.
Prints CPU seconds (after imports), peak memory and accuracy on the unlabelled rows, as JSON.
"""

import json
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

Fit = Callable[[np.ndarray, np.ndarray], np.ndarray]
VARIANTS: dict[str, dict[str, object]] = {
    "": {},
    "equal": {"class_prior": np.ones(10)},
    "mass": {"class_spread": False},
}


def sslcore(method: str) -> Fit:
    from sslcore import catalog

    name, _, variant = method.partition(":")
    model = catalog.load(name)(**VARIANTS[variant])
    return lambda X, y: model.fit(X, y).transduction_


def scikit_learn(method: str) -> Fit:
    from sklearn import semi_supervised
    from sklearn.linear_model import LogisticRegression

    model = {
        "self_training": semi_supervised.SelfTrainingClassifier(LogisticRegression()),
        "label_spreading": semi_supervised.LabelSpreading("knn", n_neighbors=12, alpha=0.9),
        "harmonic": semi_supervised.LabelPropagation("knn", n_neighbors=12),
    }[method]
    if method == "self_training":
        return lambda X, y: model.fit(X, y).predict(X)
    return lambda X, y: model.fit(X, y).transduction_


def graphlearning(method: str) -> Fit:
    import annoy  # noqa: F401  (GraphLearning would import it inside the timing.)
    import graphlearning as gl

    def fit(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        W, rows = gl.weightmatrix.knn(X, 10), np.flatnonzero(y >= 0)
        shares = gl.utils.class_priors(y[rows])
        model = {
            "poisson": lambda: gl.ssl.poisson(W),
            "poisson_mbo": lambda: gl.ssl.poisson_mbo(W, shares),
            "harmonic": lambda: gl.ssl.laplace(W, shares),
            "wnll": lambda: gl.ssl.laplace(W, shares, reweighting="wnll"),
            "poisson_reweighting": lambda: gl.ssl.laplace(W, shares, reweighting="poisson"),
            "p_laplace": lambda: gl.ssl.plaplace(W, shares, p=3),
            "eikonal": lambda: gl.ssl.graph_nearest_neighbor(W),
            "label_spreading": lambda: gl.ssl.randomwalk(W),
        }[method]()
        return model.fit_predict(rows, y[rows])

    return fit


def sslearn(method: str) -> Fit:
    from sklearn.linear_model import LogisticRegression
    from sslearn import wrapper

    def co_training(X: np.ndarray, y: np.ndarray) -> np.ndarray:
        model = wrapper.CoTraining(LogisticRegression(), random_state=0)
        return model.fit(X[:, ::2], y, X[:, 1::2]).predict(X[:, ::2], X[:, 1::2])

    if method == "co_training":
        return co_training
    model = {
        "self_training": lambda: wrapper.SelfTraining(LogisticRegression()),
        "tri_training": lambda: wrapper.TriTraining(LogisticRegression(), random_state=0),
        "co_forest": lambda: wrapper.CoForest(n_estimators=24, random_state=0),
    }[method]()
    return lambda X, y: model.fit(X, y).predict(X)


LIBRARIES = {f.__name__: f for f in (sslcore, scikit_learn, graphlearning, sslearn)}


def main() -> None:
    library, method, path = sys.argv[1:]
    fit, arrays = LIBRARIES[library](method), np.load(path)
    X, y, truth = arrays["X"], arrays["y"], arrays["truth"]
    start = time.process_time()
    guesses = fit(X, y)
    seconds = time.process_time() - start
    # getrusage would report the parent's peak, which a child inherits.
    peak = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]
    accuracy = 100 * float(np.mean((guesses == truth)[y < 0]))
    print(json.dumps({"seconds": seconds, "megabytes": int(peak) / 1024, "accuracy": accuracy}))


if __name__ == "__main__":
    main()
