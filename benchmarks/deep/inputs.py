"""The benchmarks' data sets and options."""

import argparse
import csv
from pathlib import Path

import numpy as np

from sslcore import catalog

MNIST_SHAPE = (28, 28, 1)
INDUCTIVE = [name for name, each in catalog.METHODS.items() if each.deep and not each.uses_graph]


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--data", type=Path, required=True, help="the folder of data sets")
    return options


def images(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """An .npz file's images as rows of values in 0..1, and their classes."""
    arrays = np.load(path)
    labels = arrays["labels"].astype(int)
    return arrays["images"].reshape(len(labels), -1) / np.float32(255), labels


def columns(path: Path) -> dict[str, np.ndarray]:
    with path.open(newline="", encoding="utf-8") as file:
        names, *rows = csv.reader(file)
    return {name: np.array([row[i] for row in rows]) for i, name in enumerate(names)}
