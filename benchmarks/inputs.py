"""Generated inputs of awkward shapes and sizes. Nothing in the product was tuned to them."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from pyarrow import csv

VOCABULARY = 30_000
Columns = dict[str, Any]


def texts(truth: np.ndarray, rng: np.random.Generator, words: int = 14) -> Columns:
    """Made-up words. A third belong to the text's class, and the rest follow Zipf's law."""
    letters = rng.choice(list("abdegiklmnoprstu"), (VOCABULARY, 6))
    vocabulary = np.array(["".join(word) for word in letters], object)
    drawn = rng.zipf(1.2, (len(truth), words)) % VOCABULARY
    own = 1_000 + 12 * truth[:, None] + rng.integers(12, size=drawn.shape)
    chosen = np.where(rng.random(drawn.shape) < 1 / 3, own, drawn)
    return {"text": [" ".join(row) for row in vocabulary[chosen].tolist()]}


def numbers(truth: np.ndarray, rng: np.random.Generator, width: int, filled: float = 1) -> Columns:
    """A Gaussian cluster for each class, with all but a share of the cells left empty."""
    centres = 3 * rng.standard_normal((width, truth.max() + 1))
    return {
        f"x{number}": pa.array(
            (centre[truth] + rng.standard_normal(len(truth))).round(4),
            mask=rng.random(len(truth)) >= filled,
        )
        for number, centre in enumerate(centres)
    }


def pictures(truth: np.ndarray, rng: np.random.Generator) -> Columns:
    patterns = rng.integers(160, size=(truth.max() + 1, 8, 8, 3)).repeat(8, 1).repeat(8, 2)
    noise = rng.integers(96, size=(len(truth), 64, 64, 3), dtype=np.uint8)
    return {"images": patterns.astype(np.uint8)[truth] + noise}


@dataclass(frozen=True)
class Input:
    about: str
    kind: str
    make: Callable[[np.ndarray, np.random.Generator], Columns]
    items: int
    classes: int
    labels: int
    """So many of the first items come with their label."""

    def scaled(self, share: float) -> Self:
        items = max(int(self.items * share), min(self.items, 6 * self.classes + 50))
        labels = max(int(self.labels * share), min(self.labels, 3 * self.classes))
        return replace(self, items=items, labels=labels)

    def write(self, folder: Path) -> tuple[Path, np.ndarray]:
        """A file to import, in which an item's id is its position, and each item's true class."""
        rng, at = np.random.default_rng(0), np.arange(self.items)
        truth = np.where(at < self.labels, at, rng.integers(2**31, size=self.items)) % self.classes
        columns = self.make(truth, rng)
        names = np.where(at < self.labels, np.char.add("c", truth.astype(str)), "")
        if self.kind == "image":
            np.savez(file := folder / "items.npz", labels=names, **columns)
        else:
            table = pa.table({"id": at, **columns, "label": names})
            csv.write_csv(table, file := folder / "items.csv")
        return file, truth


INPUTS = {
    "tiny": Input("short texts", "text", texts, 50, 2, 10),
    "long": Input("texts of 2,000 words", "text", partial(texts, words=2_000), 2_000, 5, 100),
    "sparse": Input(
        "500 columns, 97% empty", "table", partial(numbers, width=500, filled=0.03), 10_000, 5, 200
    ),
    "wide": Input("3,000 columns", "table", partial(numbers, width=3_000), 2_000, 2, 100),
    "images": Input("64 x 64 pixels", "image", pictures, 2_000, 5, 100),
    "classes": Input("short texts", "text", texts, 10_000, 500, 2_000),
    "labels": Input("short texts", "text", texts, 100_000, 10, 20_000),
    "million": Input("8 columns", "table", partial(numbers, width=8), 1_000_000, 5, 500),
}
