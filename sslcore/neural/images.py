"""Small raw images: a CNN's shapes, and augmentations that treat a whole batch at once."""

from collections.abc import Sequence
from math import pi, prod
from numbers import Integral

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sslcore.arrays import Matrix, to_dense
from sslcore.neural.networks import Shape

MAX_SIDE = 128
WEAK = 0.5
BEND = 0.05
CUT = 0.35
TONE = 0.3


class Images:
    def __init__(self, X: Matrix, image_shape: Sequence[int], width: int) -> None:
        _check(X, image_shape)
        rows, columns, channels = map(int, image_shape)
        self.shapes: list[Shape] = [(channels, rows, columns)]
        while max(rows, columns) > 4 or len(self.shapes) == 1:
            rows, columns = (rows + 1) // 2, (columns + 1) // 2
            self.shapes.append((16 * width * min(2 ** (len(self.shapes) - 1), 4), rows, columns))
        self.shapes.append((128 * width,))

    def encode(self, X: Matrix) -> np.ndarray:
        _check_range(X)
        channels, rows, columns = self.shapes[0]
        pixels = to_dense(X).astype(np.float32)
        return pixels.reshape(-1, rows, columns, channels).transpose(0, 3, 1, 2)

    def augmentation(self, rows: np.ndarray) -> nn.Module:
        return Distortion(*self.shapes[0][1:])

    def render(self, outputs: Tensor) -> Tensor:
        return outputs.sigmoid()

    def surprise(self, outputs: Tensor, rows: Tensor) -> Tensor:
        each = functional.binary_cross_entropy_with_logits(outputs, rows, reduction="none")
        return each.sum((1, 2, 3))


class Distortion(nn.Module):
    """Weak views are turned, scaled and shifted a little. Strong ones are moved twice as far,
    bent, changed in tone and partly covered. None is mirrored, which would spoil writing.
    """

    def __init__(self, rows: int, columns: int) -> None:
        super().__init__()
        centres = ((2 * torch.arange(n) + 1) / n - 1 for n in (rows, columns))
        y, x = torch.meshgrid(*centres, indexing="ij")
        waves = [f(pi * a) for a in (x, y, x + y, x - y) for f in (torch.sin, torch.cos)]
        self.register_buffer("grid", torch.stack([x, y]))
        # Every warp is a weighted sum of these fields, so a batch of warps is one product.
        self.register_buffer("fields", torch.stack([x, y, torch.ones_like(x), *waves]).flatten(1))

    def weak(self, pool: Tensor, rows: Tensor) -> Tensor:
        return self._warp(pool[rows], WEAK, bend=0)

    def strong(self, pool: Tensor, rows: Tensor) -> Tensor:
        images = self._warp(pool[rows], 1, BEND)
        draws = 2 * torch.rand(4, len(rows), 1, 1, 1, device=pool.device) - 1
        x, y, contrast, brightness = draws
        mean = images.mean((1, 2, 3), keepdim=True)
        images = (images - mean) * (1 + TONE * contrast) + mean * (1 + TONE * brightness)
        covered = ((self.grid[0, :1] - x).abs() < CUT) & ((self.grid[1, :, :1] - y).abs() < CUT)
        return torch.where(covered, mean, images).clamp(0, 1)

    def _warp(self, images: Tensor, strength: float, bend: float) -> Tensor:
        weights = 2 * torch.rand(len(images), 2, len(self.fields), device=images.device) - 1
        turn, zoom = 0.3 * strength * (2 * torch.rand(2, len(images), device=images.device) - 1)
        weights[:, :, :3] *= 0.2 * strength
        weights[:, :, 3:] *= bend
        weights[:, :, :2] += torch.stack([0.5 * zoom, -turn, turn, 0.5 * zoom], 1).view(-1, 2, 2)
        grid = self.grid + (weights @ self.fields).view(-1, *self.grid.shape)
        return functional.grid_sample(
            images, grid.permute(0, 2, 3, 1), padding_mode="border", align_corners=False
        )


def _check(X: Matrix, shape: Sequence[int]) -> None:
    if np.shape(shape) != (3,) or not all(isinstance(n, Integral) and n > 0 for n in shape):
        raise ValueError(f"image_shape must be (height, width, channels), not {shape!r}.")
    if not 2 <= min(shape[:2]) <= max(shape[:2]) <= MAX_SIDE or shape[2] > 4:
        raise ValueError(
            f"Images must be 2 to {MAX_SIDE} pixels a side with at most 4 channels, not "
            f"{tuple(shape)}. Shrink them, or pass an encoder's features."
        )
    if prod(shape) != X.shape[1]:
        raise ValueError(
            f"An image of shape {tuple(shape)} has {prod(shape)} values, but X has "
            f"{X.shape[1]} columns."
        )
    _check_range(X)


def _check_range(X: Matrix) -> None:
    if X.min() < -1e-3 or X.max() > 1 + 1e-3:
        raise ValueError(
            f"Pixel values must lie in 0..1, but run from {X.min():g} to {X.max():g}. "
            "Divide bytes by 255."
        )
