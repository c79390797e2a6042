"""The one training loop of the deep methods, on a CPU or a GPU.

A step draws its batch, augments it, takes the gradient and updates the weights without reading
a value back or branching on one. So a GPU can record it once and replay it.
"""

import gc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import cos, pi

import torch
from torch import Tensor, nn

from sslcore.neural.batches import Batch, TrainingSet
from sslcore.neural.budget import Budget
from sslcore.neural.device import accelerated, isolated, mixed_precision
from sslcore.neural.student import Student

SMALLEST_BATCH = 8
WARM_UP = 0.03


class TrainingDiverged(ArithmeticError):
    """The loss or the weights stopped being finite. The message is written for the user."""


@dataclass(frozen=True)
class Stage:
    loss: Callable[[Student, Batch], Tensor]
    until: float = 1.0  # The share of the budget that is spent when it ends.
    pace: float = 1.0  # Multiplies the learning rate.


@dataclass(frozen=True, kw_only=True)
class Recipe:
    student: Callable[[], Student]
    stages: Sequence[Stage]
    learning_rate: float
    weight_decay: float
    momentum: float


class Step:
    """One update. All that differs from one call to the next lives in its tensors."""

    def __init__(
        self, recipe: Recipe, stage: Stage, student: Student, data: TrainingSet, batch_size: int
    ) -> None:
        self.stage, self.student, self.data, self.batch_size = stage, student, data, batch_size
        self.device, self.peak_rate = data.rows.device, recipe.learning_rate * stage.pace
        self.count = torch.zeros((), dtype=torch.int64, device=self.device)
        self.share, self.rate, self.total = (torch.zeros((), device=self.device) for _ in range(3))
        self.optimiser = torch.optim.AdamW(
            student.network.parameters(),
            lr=self.rate,
            betas=(recipe.momentum, 0.99),
            weight_decay=recipe.weight_decay,
            fused=True,
            capturable=self.device.type == "cuda",
        )

    def schedule(self, share: float) -> None:
        """A short rise of the learning rate, then a cosine fall to a tenth of its peak."""
        self.share.fill_(share)
        self.rate.fill_(self.peak_rate * min(share / WARM_UP, cos(0.47 * pi * share)))

    def __call__(self) -> None:
        self.optimiser.zero_grad()
        with mixed_precision(self.device):
            batch = self.data.draw(self.batch_size, self.count, self.share)
            loss = self.stage.loss(self.student, batch)
        loss.backward()
        self.optimiser.step()
        self.student.update_teacher(self.count)
        self.count += 1
        self.total += loss.detach()  # One loss that is not finite spoils the sum for good.

    def check(self) -> None:
        weights = sum(weight.sum() for weight in self.student.teacher.parameters())
        if not (self.total + weights).isfinite().item():
            raise TrainingDiverged(
                f"Training diverged within {self.count.item()} steps: the loss is no longer "
                "finite. Lower learning_rate or the weight of the unlabelled loss."
            )


def train(
    recipe: Recipe,
    data: TrainingSet,
    budget: Budget,
    *,
    batch_size: int,
    device: torch.device,
    seed: int,
) -> tuple[nn.Module, int]:
    """Return the averaged network, on `device`, and the batch size for which there was memory."""
    while True:
        try:
            with isolated(device, seed):
                return _run(recipe, data.to(device), budget, batch_size), batch_size
        except torch.OutOfMemoryError:
            pass  # While it is being handled, its traceback holds on to the tensors.
        gc.collect()
        torch.cuda.empty_cache()
        if batch_size <= SMALLEST_BATCH:
            raise MemoryError(
                f"The GPU has too little free memory even for batches of {batch_size} rows. "
                'Lower max_unlabelled, or use device="cpu".'
            )
        batch_size = max(SMALLEST_BATCH, batch_size // 2)


def _run(recipe: Recipe, data: TrainingSet, budget: Budget, batch_size: int) -> nn.Module:
    student, start = recipe.student().to(data.rows.device), 0.0
    budget.steps_taken = 0
    for stage in recipe.stages:
        step = Step(recipe, stage, student, data, batch_size)
        run = accelerated(step, step.device)
        for share in budget.shares(start, stage.until, step.check):
            step.schedule(share)
            run()
        start = stage.until
    return student.teacher
