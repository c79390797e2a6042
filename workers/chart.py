"""A simulation's learning curve beside random sampling's, as a picture."""

from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

Curve = list[dict[str, Any]]


def draw_curves(ours: Curve, random: Curve, path: Path) -> None:
    figure = Figure(figsize=(7, 4.2), dpi=150, layout="constrained")
    axes = figure.subplots()
    for curve, name, colour in [
        (ours, "Fewlabel", "#2563eb"),
        (random, "Random sampling, supervised model", "#8a8f98"),
    ]:
        points = [(point["labels"], point["test_accuracy"]) for point in curve if point["labels"]]
        axes.plot(*zip(*points, strict=True), label=name, color=colour, marker="o", markersize=3)
    axes.set(xlabel="Answers", ylabel="Accuracy")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(path)
