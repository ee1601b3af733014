"""Where things go in the HTML report's charts. Positions are percentages, so charts fit any width."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby
from math import ceil, floor, log10
from typing import NamedTuple

from driftgate.report.study.wording import JudgedCriterion, short_percent
from driftgate.report.text import money
from driftgate.scoring.explore import Setting


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    step: float
    spell: Callable[[float], str]

    @classmethod
    def around(cls, values: Sequence[float], spell: Callable[[float], str] = short_percent) -> "Axis":
        """From a round number to a round number, with 0 and all of `values` on it."""
        low, high = min([0, *values]), max([0, *values])
        rough = max((high - low) / 4, 1e-9) if high > low else 0.025
        unit = 10.0 ** floor(log10(rough))
        step = next(unit * times for times in (1, 2, 2.5, 5, 10) if unit * times >= rough * 0.999)
        first = floor(low / step + 1e-9)
        return cls(first * step, max(ceil(high / step - 1e-9), first + 1) * step, step, spell)

    def at(self, value: float) -> float:
        return round(100 * (value - self.low) / (self.high - self.low), 2)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        steps = range(round(self.low / self.step), round(self.high / self.step) + 1)
        return [(self.at(count * self.step), self.spell(count * self.step)) for count in steps]


class Gauge(NamedTuple):
    """A criterion's estimate and interval, against its threshold."""

    axis: Axis
    threshold: float
    estimate: float | None
    lower: float | None
    upper: float | None


class Point(NamedTuple):
    """The thresholds from `setting.threshold` to `last` all give this same cascade."""

    setting: Setting
    last: float
    x: float
    registered: bool

    @property
    def thresholds(self) -> str:
        first = self.setting.threshold
        return f"{first:g}" if first == self.last else f"{first:g} to {self.last:g}"


class Frontier(NamedTuple):
    x: Axis
    y: Axis
    by_cost: bool
    """Without recorded costs, the share of items escalated stands in for them."""
    points: list[Point]
    steps: list[tuple[float, int]]
    """Each threshold that can be chosen, with the number of its point."""


def gauge(judged: JudgedCriterion) -> Gauge:
    threshold = judged.criterion.threshold
    interval = judged.figures.get("interval") or {"estimate": judged.figures["ratio"]}
    marks = [interval.get(key) for key in ("estimate", "lower", "upper")]
    known = [mark for mark in marks if mark is not None]
    if judged.criterion.kind == "paired-difference":
        reach = max(0.01, *(abs(mark) for mark in (threshold, *known)))
        axis = Axis.around([-reach, reach], lambda value: f"{value * 100:+.6g}" if value else "0")
    else:
        axis = Axis.around([*known, max(threshold, min(1, threshold * 2))])
    return Gauge(axis, threshold, *marks)


def frontier(settings: Sequence[Setting], registered: float) -> Frontier:
    by_cost = all(each.usd_per_change is not None for each in settings) and bool(settings[-1].usd_per_change)

    def price(each: Setting) -> float:
        return (each.usd_per_change or 0.0) if by_cost else float(each.escalated["estimate"])

    x = Axis.around([price(each) for each in settings], money if by_cost else short_percent)
    y = Axis.around([rate["estimate"] or 0 for each in settings for rate in (each.missed, each.rejected)])
    points: list[Point] = []
    steps = []
    for _, group in groupby(settings, lambda each: each.escalated["x"]):
        same = list(group)
        first, last = same[0], same[-1].threshold
        steps += [(each.threshold, len(points)) for each in same]
        points.append(Point(first, last, x.at(price(first)), first.threshold <= registered <= last))
    return Frontier(x, y, by_cost, points, steps)
