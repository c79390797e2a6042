"""MNIST with 10 labels a class on one CPU thread: each method against the labels alone."""

from time import process_time

import torch

from benchmarks.deep.inputs import INDUCTIVE, MNIST_SHAPE, images, parser
from benchmarks.methods.inputs import draw_labels
from benchmarks.report import print_header, print_row
from sslcore import catalog
from sslcore.neural.base import NeuralClassifier
from sslcore.neural.batches import Batch
from sslcore.neural.student import Student


class StrongViews(NeuralClassifier):
    """The labels alone again, under the strong views that some methods give unlabelled rows."""

    def _loss(self, student: Student, batch: Batch) -> torch.Tensor:
        views = batch.source.augmentation.strong(batch.source.rows, batch.labelled_rows)
        return batch.supervised_loss(*student(views))


BASELINES = {"labels_alone": NeuralClassifier, "labels_alone_strong": StrongViews}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("methods", nargs="*", default=[*BASELINES, *INDUCTIVE])
    options.add_argument("--steps", type=int, help="in place of each method's default")
    options.add_argument("--seed", type=int, default=0)
    given = options.parse_args()
    torch.set_num_threads(1)
    X, truth = images(given.data / "mnist" / "pool.npz")
    test = images(given.data / "mnist" / "test.npz")
    y = draw_labels(truth, 10, given.seed)

    print_header("method", "steps", "test error %", "CPU s")
    for name in given.methods:
        estimator = BASELINES.get(name) or catalog.load(name)
        model = estimator(image_shape=MNIST_SHAPE, device="cpu", random_state=given.seed)
        model.set_params(steps=given.steps or model.steps)
        start = process_time()
        model.fit(X, y)
        seconds = process_time() - start
        print_row(name, model.n_steps_, f"{100 * (1 - model.score(*test)):.2f}", f"{seconds:.0f}")


if __name__ == "__main__":
    main()
