"""Images as vectors, without a network: small pixels and the directions of their edges."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from PIL import Image

from sslcore.features.projection import Projection, sample_rows

_MAX_SIDE = 32
_CELL = 4
_DIRECTIONS = 12
_WIDTH = 96
_CHUNK = 2000


class ImageFeatures:
    """Every image is brought to the commonest size, at most 32 by 32, and to grey or RGB."""

    def fit(
        self, images: Sequence[np.ndarray], embeddings: None, seed: int
    ) -> tuple[np.ndarray, None]:
        [(size, _)] = Counter(image.shape[:2] for image in images).most_common(1)
        self.size = [int(np.clip(side, _CELL, _MAX_SIDE)) // _CELL * _CELL for side in size]
        self.mode = "RGB" if any(np.atleast_3d(image).shape[2] > 2 for image in images) else "L"
        rows = sample_rows(len(images), 5000, np.random.default_rng(seed))
        parts = self._parts([images[row] for row in rows])
        self.scales = [float(np.sqrt(part.var(axis=0).sum())) or 1.0 for part in parts]
        self.projection = Projection(self._join(parts), _WIDTH, seed)
        return self.transform(images, embeddings)

    def transform(self, images: Sequence[np.ndarray], embeddings: None) -> tuple[np.ndarray, None]:
        chunks = (images[start : start + _CHUNK] for start in range(0, len(images), _CHUNK))
        return np.vstack([self.projection(self._join(self._parts(c))) for c in chunks]), None

    def _join(self, parts: list[np.ndarray]) -> np.ndarray:
        return np.hstack([part / scale for part, scale in zip(parts, self.scales, strict=True)])

    def _parts(self, images: Sequence[np.ndarray]) -> list[np.ndarray]:
        pixels = np.stack([self._resize(image) for image in images]).astype(np.float32) / 255
        return [np.sqrt(pixels).reshape(len(images), -1), _edges(pixels.mean(axis=3))]

    def _resize(self, image: np.ndarray) -> np.ndarray:
        image = np.atleast_3d(image)
        picture = Image.fromarray(image[..., 0] if image.shape[2] == 1 else image)
        height, width = self.size
        return np.atleast_3d(np.asarray(picture.convert(self.mode).resize((width, height))))


def _edges(grey: np.ndarray) -> np.ndarray:
    """A histogram of gradient directions for each cell of each image."""
    count, height, width = grey.shape
    down, across = np.gradient(grey, axis=(1, 2))
    strength = np.hypot(down, across)
    position = np.arctan2(down, across) * (_DIRECTIONS / (2 * np.pi))
    lower = np.floor(position)
    share = position - lower
    cell = np.arange(height)[:, None] // _CELL * (width // _CELL) + np.arange(width) // _CELL
    cells = height * width // _CELL**2
    first = (np.arange(count)[:, None, None] * cells + cell) * _DIRECTIONS
    histogram = np.zeros(count * cells * _DIRECTIONS)
    for step, weight in ((0, 1 - share), (1, share)):
        slot = first + (lower.astype(int) + step) % _DIRECTIONS
        histogram += np.bincount(slot.ravel(), (strength * weight).ravel(), len(histogram))
    histogram = histogram.reshape(count, -1)
    return np.sqrt(histogram / (histogram.sum(axis=1, keepdims=True) + 1e-9), dtype=np.float32)
