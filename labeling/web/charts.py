"""Geometry for the SVG charts, in percent of the drawing, so that it fits any screen."""

import math
from collections.abc import Mapping, Sequence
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

    def place(self, value: int) -> float:
        return round(100 * (value - self.start) / (self.stop - self.start), 2)

    def ticks(self) -> range:
        return range(self.start, self.stop + 1, self.step)


@dataclass(frozen=True)
class Chart:
    points: list[tuple[float, float]]
    x_ticks: list[tuple[float, int]]
    y_ticks: list[tuple[float, int]]

    @property
    def line(self) -> str:
        return " ".join(f"{x},{y}" for x, y in self.points)

    @property
    def area(self) -> str:
        return f"{self.points[0][0]},100 {self.line} {self.points[-1][0]},100"


def forecast_chart(forecast: Sequence[Mapping[str, int]], items: int) -> Chart | None:
    """Accepted labels against answers, on a scale that reaches all the data set's items."""
    if not forecast:
        return None
    pairs = sorted((point["answers"], point["accepted"]) for point in forecast)
    across = Axis.covering(pairs[0][0], pairs[-1][0])
    up = Axis.covering(0, max(items, *(accepted for _, accepted in pairs)))
    return Chart(
        points=[(across.place(x), round(100 - up.place(y), 2)) for x, y in pairs],
        x_ticks=[(across.place(tick), tick) for tick in across.ticks()],
        y_ticks=[(round(100 - up.place(tick), 2), tick) for tick in up.ticks()],
    )
