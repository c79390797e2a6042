"""Geometry for the SVG charts, in percent of the drawing, so that it fits any screen."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

TICKS = 4


@dataclass(frozen=True)
class Axis:
    start: int
    stop: int
    step: int

    @classmethod
    def covering(cls, low: int, high: int) -> "Axis":
        """A few round, whole steps that reach from `low` to `high`."""
        rough = max((high - low) / TICKS, 1)
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * times for times in (1, 2, 3, 5, 10) if unit * times >= rough)
        start = low // step * step
        return cls(start, max(math.ceil(high / step) * step, start + step), step)

    def place(self, value: float) -> float:
        return round(100 * (value - self.start) / (self.stop - self.start), 2)

    def ticks(self) -> range:
        return range(self.start, self.stop + 1, self.step)


Points = list[tuple[float, float]]


@dataclass(frozen=True)
class Frame:
    across: Axis
    up: Axis

    def place(self, pairs: Iterable[tuple[float, float]]) -> Points:
        return [(self.across.place(x), self._down(y)) for x, y in pairs]

    def ticks(self) -> tuple[list[tuple[float, int]], list[tuple[float, int]]]:
        return (
            [(self.across.place(tick), tick) for tick in self.across.ticks()],
            [(self._down(tick), tick) for tick in self.up.ticks()],
        )

    def _down(self, value: float) -> float:
        return round(100 - self.up.place(value), 2)


@dataclass(frozen=True)
class Chart:
    points: Points
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, int]]

    @property
    def line(self) -> str:
        return _path(self.points)

    @property
    def area(self) -> str:
        return f"{self.points[0][0]},100 {self.line} {self.points[-1][0]},100"


@dataclass(frozen=True)
class Curve(Chart):
    band: str
    baseline: str
    values: list[int]


def forecast_chart(forecast: Sequence[Mapping[str, int]], items: int) -> Chart | None:
    """Accepted labels against answers, on a scale that reaches `items`."""
    if not forecast:
        return None
    pairs = sorted((point["answers"], point["accepted"]) for point in forecast)
    across = Axis.covering(pairs[0][0], pairs[-1][0])
    up = Axis.covering(0, max(items, *(accepted for _, accepted in pairs)))
    frame = Frame(across, up)
    return Chart(frame.place(pairs), *frame.ticks())


def accuracy_chart(curve: Sequence[Mapping[str, float]]) -> Curve | None:
    """Accuracy in percent against answers, with its interval and the baseline's."""
    if len(curve) < 2:
        return None
    lowest = min(min(point["low"], point["baseline_accuracy"]) for point in curve)
    frame = Frame(
        Axis.covering(0, int(curve[-1]["given"])), Axis(min(int(lowest * 5), 3) * 20, 100, 20)
    )

    def series(name: str) -> Points:
        return frame.place((point["given"], 100 * point[name]) for point in curve)

    return Curve(
        series("accuracy"),
        *frame.ticks(),
        band=_path(series("high") + series("low")[::-1]),
        baseline=_path(series("baseline_accuracy")),
        values=[round(100 * point["accuracy"]) for point in curve],
    )


def _path(points: Points) -> str:
    return " ".join(f"{x},{y}" for x, y in points)
