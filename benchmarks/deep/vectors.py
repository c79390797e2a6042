"""Each deep method's defaults on tables and sentence embeddings, on one CPU thread."""

from pathlib import Path
from time import process_time

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.deep.inputs import INDUCTIVE, columns, parser
from benchmarks.methods.inputs import draw_labels
from benchmarks.report import print_header, print_row
from sslcore import catalog
from sslcore.features.encoder import DEFAULT_ENCODERS, embed
from sslcore.neural.base import NeuralClassifier

# Labels a class, random labels on top of those, and the score.
SETS = {
    "pendigits": (5, 0, accuracy_score),
    "clinc150": (3, 0, accuracy_score),
    "mammography": (5, 190, balanced_accuracy_score),
}


def read(path: Path) -> tuple[np.ndarray, np.ndarray]:
    table = columns(path)
    labels = table.pop("label")
    if "text" in table:
        return embed(table["text"].tolist(), DEFAULT_ENCODERS["english"]), labels
    return np.array([table[name] for name in table if name != "id"], float).T, labels


def task(folder: Path, per_class: int, extra: int, seed: int) -> tuple[np.ndarray, ...]:
    (X, labels), (X_test, test_labels) = read(folder / "pool.csv"), read(folder / "test.csv")
    classes, truth = np.unique(labels, return_inverse=True)
    y = draw_labels(truth, per_class, seed)
    more = np.random.default_rng(seed).choice(np.flatnonzero(y < 0), extra, replace=False)
    y[more] = truth[more]
    return X, y, X_test, np.searchsorted(classes, test_labels)


def main() -> None:
    options = parser(__doc__)
    options.add_argument(
        "methods", nargs="*", default=["logistic", "labels_alone", *INDUCTIVE, "gcn"]
    )
    options.add_argument("--seed", type=int, default=0)
    given = options.parse_args()
    torch.set_num_threads(1)
    tasks = {name: task(given.data / name, *SETS[name][:2], given.seed) for name in SETS}

    print_header("method", *SETS, "most CPU s")
    for method in given.methods:
        scores, seconds = [], []
        for name, (X, y, X_test, truth) in tasks.items():
            start = process_time()
            if method == "logistic":
                model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
                model.fit(X[y >= 0], y[y >= 0])
            else:
                estimator = NeuralClassifier if method == "labels_alone" else catalog.load(method)
                model = estimator(device="cpu", random_state=given.seed).fit(X, y)
            seconds.append(process_time() - start)
            scores.append(f"{100 * SETS[name][2](truth, model.predict(X_test)):.1f}")
        print_row(method, *scores, f"{max(seconds):.0f}")


if __name__ == "__main__":
    main()
