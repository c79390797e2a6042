"""The benchmarks' data and label draws."""

from pathlib import Path

import numpy as np
from sklearn.decomposition import PCA


def fashion_mnist(data: Path) -> tuple[np.ndarray, np.ndarray]:
    """All 70,000 images on their 50 leading principal components, and their classes."""
    parts = [np.load(data / "fashion_mnist" / name) for name in ("pool.npz", "test.npz")]
    images = np.concatenate([part["images"] for part in parts])
    pixels = images.reshape(len(images), -1).astype(np.float32) / 255
    return PCA(50, random_state=0).fit_transform(pixels), np.concatenate(
        [p["labels"] for p in parts]
    )


def draw_labels(truth: np.ndarray, per_class: int, seed: int) -> np.ndarray:
    """The truth on `per_class` random rows of each class, and -1 elsewhere."""
    rng, y = np.random.default_rng(seed), np.full(len(truth), -1)
    for label in np.unique(truth):
        y[rng.choice(np.flatnonzero(truth == label), per_class, replace=False)] = label
    return y
