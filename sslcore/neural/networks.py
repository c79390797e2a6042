"""Networks described by their layers' shapes, so that one recipe serves vectors and images.

A shape is (width,) or (channels, height, width). Read backwards, an encoder's shapes give
its decoder.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import prod
from typing import TypeAlias

from torch import Tensor, nn

Shape: TypeAlias = tuple[int, ...]


def link(source: Shape, target: Shape) -> nn.Module:
    """A linear map: a convolution that halves or doubles an image's sides, or else a dense one."""
    if len(source) == len(target) == 1:
        return nn.Linear(source[0], target[0])
    if len(source) != len(target):
        dense = nn.Linear(prod(source), prod(target))
        return nn.Sequential(nn.Flatten(), dense, nn.Unflatten(1, target))
    if prod(target[1:]) < prod(source[1:]):
        size = 5 if source[0] < 8 else 3
        return nn.Conv2d(source[0], target[0], size, stride=2, padding=size // 2)
    odd_rows, odd_columns = target[1] % 2, target[2] % 2
    if target[0] >= 8:
        padding = (1 - odd_rows, 1 - odd_columns)
        return nn.ConvTranspose2d(source[0], target[0], 3, 2, 1, output_padding=padding)
    # Onto a few channels, this takes half the time of a transposed convolution.
    return nn.Sequential(
        nn.Conv2d(source[0], 4 * target[0], 3, padding=1),
        nn.PixelShuffle(2),
        nn.ZeroPad2d((0, -odd_columns, 0, -odd_rows)),
    )


def batch_norm(shape: Shape, affine: bool = True) -> nn.Module:
    return (nn.BatchNorm1d if len(shape) == 1 else nn.BatchNorm2d)(shape[0], affine=affine)


def hidden_layers(shapes: Sequence[Shape], normalise: bool = True) -> nn.Sequential:
    """One rectified layer for each shape after the first."""
    return nn.Sequential(
        *(
            nn.Sequential(
                link(source, target),
                batch_norm(target) if normalise else nn.Identity(),
                nn.ReLU(inplace=True),
            )
            for source, target in pairwise(shapes)
        )
    )


def network(shapes: Sequence[Shape], normalise: bool = True) -> nn.Sequential:
    """Hidden layers, then a linear map onto the last shape."""
    return nn.Sequential(hidden_layers(shapes[:-1], normalise), link(*shapes[-2:]))


class Classifier(nn.Module):
    """Rows to features to logits. Parts that only the training needs go in `extras`."""

    def __init__(self, body: nn.Module, head: nn.Module, **extras: nn.Module) -> None:
        super().__init__()
        self.body, self.head, self.extras = body, head, nn.ModuleDict(extras)

    def forward(self, rows: Tensor) -> Tensor:
        return self.head(self.body(rows))
