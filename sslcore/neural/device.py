"""Everything that differs between a CPU and a GPU."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch

DEVICES = ("auto", "cpu", "cuda")
WARM_UP_STEPS = 3


def choose_device(name: str) -> torch.device:
    if name not in DEVICES:
        raise ValueError(f"There is no device {name!r}. Choose one of: {', '.join(DEVICES)}.")
    if name != "cpu" and torch.cuda.is_available():
        return torch.device("cuda", torch.cuda.current_device())
    if name == "cuda":
        raise ValueError('Torch finds no CUDA GPU on this machine. Use device="auto" or "cpu".')
    return torch.device("cpu")


@contextmanager
def isolated(device: torch.device, seed: int) -> Iterator[None]:
    """Train with gradients on and a random state of our own; then put the caller's back."""
    on_gpu = device.type == "cuda"
    with torch.random.fork_rng([device] if on_gpu else []), torch.inference_mode(False):
        # torch.manual_seed would also reseed the GPUs whose state was not saved.
        torch.default_generator.manual_seed(seed)
        if on_gpu:
            torch.cuda.manual_seed(seed)
        with torch.enable_grad(), _side_stream() if on_gpu else nullcontext():
            yield


@contextmanager
def _side_stream() -> Iterator[None]:
    """Neither a capture nor its warm-up may use the default stream."""
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    try:
        with torch.cuda.stream(stream):
            yield
    finally:
        torch.cuda.current_stream().wait_stream(stream)


def mixed_precision(device: torch.device) -> Any:
    """bfloat16 on GPUs that have it. It has float32's range, so the loss needs no scaling."""
    if device.type != "cuda" or not torch.cuda.is_bf16_supported(including_emulation=False):
        return nullcontext()
    # A cached copy of a weight would outlive the capture that made it.
    return torch.autocast("cuda", torch.bfloat16, cache_enabled=False)


def accelerated(step: Callable[[], None], device: torch.device) -> Callable[[], None]:
    return CapturedStep(step) if device.type == "cuda" else step


class CapturedStep:
    """Runs a step as one CUDA graph, which costs one launch in place of several hundred.

    The first calls run it plainly, so that the optimiser's state and the libraries' workspaces
    exist. After them its Python code never runs again: whatever changes must be in a tensor.
    """

    def __init__(self, step: Callable[[], None]) -> None:
        self.step = step
        self.calls = 0
        self.graph: torch.cuda.CUDAGraph | None = None

    def __call__(self) -> None:
        self.calls += 1
        if self.calls <= WARM_UP_STEPS:
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "This instance was constructed with capturable")
                self.step()
            return
        if self.graph is None:
            self.graph = torch.cuda.CUDAGraph()
            stream = torch.cuda.current_stream()
            # Other threads of a worker may use the GPU meanwhile.
            with torch.cuda.graph(self.graph, stream=stream, capture_error_mode="thread_local"):
                self.step()
        self.graph.replay()  # Capturing records the step without running it.
