"""Images as vectors: their embeddings, or else small pixels and the directions of their edges."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from sslcore.features.parts import Parts, embeddings_for
from sslcore.features.pictures import Picture, upright
from sslcore.features.projection import Projection, sample_rows

_MAX_SIDE = 32
_CELL = 4
_DIRECTIONS = 12
_WIDTH = 96
_CHUNK = 2000
_PROBES = 30


def are_tiny(pictures: Sequence[Picture]) -> bool:
    """Whether most are under 32 pixels each way, too few for a network trained on photos."""
    probes = pictures[:: max(1, len(pictures) // _PROBES)]
    return bool(np.median([max(upright(each, _MAX_SIDE).size) for each in probes]) < _MAX_SIDE)


class ImageFeatures:
    """Every image is brought to the commonest size, at most 32 by 32, and to grey or RGB."""

    def fit(self, pictures: Sequence[Picture], embeddings: np.ndarray | None, seed: int) -> Parts:
        self.embedded = embeddings is not None
        if self.embedded:
            return self.transform(pictures, embeddings)
        rng = np.random.default_rng(seed)
        probes = [pictures[row] for row in sample_rows(len(pictures), 10 * _PROBES, rng)]
        shapes = [(image.size, image.mode) for image in (upright(p, _MAX_SIDE) for p in probes)]
        [(size, _)] = Counter(size for size, _ in shapes).most_common(1)
        self.size = [int(np.clip(side, _CELL, _MAX_SIDE)) // _CELL * _CELL for side in size]
        self.mode = "RGB" if any(mode == "RGB" for _, mode in shapes) else "L"
        self.small = max(size) <= _MAX_SIDE
        pixels = self._pixels(pictures)
        parts = _parts(pixels[sample_rows(len(pixels), 5000, rng)])
        self.scales = [float(np.sqrt(part.var(axis=0).sum())) or 1.0 for part in parts]
        self.projection = Projection(self._join(parts), _WIDTH, seed)
        return self._of(pixels)

    def transform(self, pictures: Sequence[Picture], embeddings: np.ndarray | None) -> Parts:
        if self.embedded:
            return Parts(embeddings_for(pictures, embeddings))
        return self._of(self._pixels(pictures))

    def _of(self, pixels: np.ndarray) -> Parts:
        chunks = (pixels[start : start + _CHUNK] for start in range(0, len(pixels), _CHUNK))
        dense = np.vstack([self.projection(self._join(_parts(chunk))) for chunk in chunks])
        return Parts(dense, pixels=pixels if self.small else None)

    def _join(self, parts: list[np.ndarray]) -> np.ndarray:
        return np.hstack([part / scale for part, scale in zip(parts, self.scales, strict=True)])

    def _pixels(self, pictures: Sequence[Picture]) -> np.ndarray:
        images = (upright(picture, _MAX_SIDE).convert(self.mode) for picture in pictures)
        size = self.size[0], self.size[1]
        return np.stack([np.atleast_3d(np.asarray(image.resize(size))) for image in images])


def _parts(pixels: np.ndarray) -> list[np.ndarray]:
    shades = pixels.astype(np.float32) / 255
    return [np.sqrt(shades).reshape(len(pixels), -1), _edges(shades.mean(axis=3))]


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
