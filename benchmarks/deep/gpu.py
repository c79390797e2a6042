"""The trainer on a GPU: its pace against a plain PyTorch loop, and MNIST's error in a minute.

Both loops train a mean teacher with the same network, batch and augmentations. The plain one
takes its rows from DataLoaders and works in float32, one kernel at a time.
"""

from collections.abc import Iterator
from copy import deepcopy
from time import monotonic

import numpy as np
import torch
from torch.nn import functional
from torch.optim.swa_utils import get_ema_multi_avg_fn
from torch.utils.data import DataLoader, RandomSampler, TensorDataset

from benchmarks.deep.inputs import MNIST_SHAPE, images, parser
from benchmarks.methods.inputs import draw_labels
from benchmarks.report import print_header, print_row
from sslcore import catalog
from sslcore.neural.base import NeuralClassifier
from sslcore.neural.device import choose_device

WARM_UP = 20
SPEED_UP, ERROR = 2, 1.5


def batches(size: int, steps: int, pin: bool, *arrays: np.ndarray) -> Iterator[list[torch.Tensor]]:
    rows = TensorDataset(*map(torch.from_numpy, arrays))
    sampler = RandomSampler(rows, num_samples=size * steps)
    return iter(DataLoader(rows, size, sampler=sampler, pin_memory=pin, num_workers=2 * pin))


def plain_pace(model: NeuralClassifier, X: np.ndarray, y: np.ndarray, steps: int) -> float:
    """Steps a second of the loop that a tutorial would write for the fitted model's network."""
    device, size, rows = choose_device(model.device), model.batch_size_, model.inputs_.encode(X)
    network, views = model._network().to(device), model.inputs_.augmentation(rows).to(device)
    teacher = deepcopy(network).requires_grad_(False).eval()
    optimiser = torch.optim.AdamW(network.parameters(), model.learning_rate)
    average, own = get_ema_multi_avg_fn(0.99), torch.arange(size, device=device)
    pin, total = device.type == "cuda", WARM_UP + steps
    labelled = batches(size // 2, total, pin, rows[y >= 0], y[y >= 0])
    for step, parts in enumerate(zip(labelled, batches(size, total, pin, rows), strict=True)):
        if step == WARM_UP:
            own.sum().item()  # Waits for the device.
            start = monotonic()
        known, labels, unknown = (
            part.to(device, non_blocking=True) for part in [*parts[0], *parts[1]]
        )
        with torch.no_grad():
            targets = teacher(views.weak(unknown, own)).softmax(1)
        n = len(labels)
        logits = network(torch.cat([views.weak(known, own[:n]), views.strong(unknown, own)]))
        consistency = (logits[n:].softmax(1) - targets).square().sum(1).mean()
        loss = functional.cross_entropy(logits[:n], labels) + 3 * consistency
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        average(list(teacher.parameters()), list(network.parameters()), step)
    loss.item()
    return steps / (monotonic() - start)


def fit_seconds(model: NeuralClassifier, X: np.ndarray, y: np.ndarray, **settings: object) -> float:
    start = monotonic()
    model.set_params(**settings).fit(X, y)
    return monotonic() - start


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--device", default="cuda", help="cpu only shows that the script runs")
    options.add_argument("--batch-size", type=int, default=256)
    options.add_argument("--width", type=int, default=4)
    options.add_argument("--steps", type=int, default=3000, help="over which the pace is measured")
    options.add_argument("--seconds", type=float, default=58)
    given = options.parse_args()
    try:
        device = choose_device(given.device)
    except ValueError as error:
        options.error(str(error))
    X, truth = images(given.data / "mnist" / "pool.npz")
    y = draw_labels(truth, 10, seed=0)
    model = catalog.load("mean_teacher")(
        image_shape=MNIST_SHAPE,
        device=given.device,
        batch_size=given.batch_size,
        width=given.width,
        max_unlabelled=len(X),
    )

    fit_seconds(model, X, y, steps=WARM_UP)  # Loads the libraries' kernels.
    # The difference of two fits leaves out what both spend on copying, capturing and scoring.
    short, long = (fit_seconds(model, X, y, steps=WARM_UP + more) for more in (0, given.steps))
    tuned, plain = given.steps / (long - short), plain_pace(model, X, y, given.steps)
    seconds = fit_seconds(model, X, y, steps=10**9, max_seconds=given.seconds)
    error = 100 * (1 - model.score(*images(given.data / "mnist" / "test.npz")))

    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
    print_header(f"{name}, torch {torch.__version__}", "measured", "target")
    print_row("plain loop, steps a second", f"{plain:.0f}", "")
    print_row("trainer, steps a second", f"{tuned:.0f}", "")
    print_row("speed-up", f"{tuned / plain:.1f}", f"at least {SPEED_UP}")
    print_row(f"test error % after {model.n_steps_} steps", f"{error:.2f}", f"at most {ERROR}")
    print_row("seconds for that fit", f"{seconds:.0f}", "at most 60")


if __name__ == "__main__":
    main()
