"""A network in training, with the running average of its weights."""

from copy import deepcopy

import torch
from torch import Tensor, nn

AVERAGE_STEPS = 100


class Student(nn.Module):
    """`teacher` is the average, which also becomes the fitted model.

    `memory` is whatever tensor a method keeps between steps. It must be changed in place.
    """

    def __init__(self, network: nn.Module, memory: Tensor | None = None) -> None:
        super().__init__()
        self.network = network.to(memory_format=torch.channels_last)
        self.teacher = deepcopy(network).requires_grad_(False).eval()
        self.register_buffer("memory", memory)

    def forward(self, *parts: Tensor) -> tuple[Tensor, ...]:
        """The logits of each part, from one pass over all of them."""
        return self.network(torch.cat(parts)).float().split([len(part) for part in parts])

    @torch.no_grad()
    def guess(self, rows: Tensor) -> Tensor:
        return self.network(rows).float().softmax(1)

    @torch.no_grad()
    def teacher_guess(self, rows: Tensor) -> Tensor:
        return self.teacher(rows).float().softmax(1)

    @torch.no_grad()
    def update_teacher(self, step: Tensor) -> None:
        """Average over about the last tenth of the steps so far, and at most AVERAGE_STEPS."""
        weight = (10 / (step + 10)).clamp(min=1 / AVERAGE_STEPS)
        for average, current in zip(_state(self.teacher), _state(self.network), strict=True):
            average.lerp_(current, weight)


def _state(network: nn.Module) -> list[Tensor]:
    return [*network.parameters(), *(b for b in network.buffers() if b.is_floating_point())]
