"""Wilson's score interval (1927) and Newcombe's method 10 for paired proportions (1998)."""

from collections import Counter
from collections.abc import Iterable
from math import sqrt
from typing import NamedTuple


class Interval(NamedTuple):
    estimate: float
    lower: float
    upper: float


class Pairs(NamedTuple):
    """How often something happened to two gates on the same items."""

    a: int
    """To both."""
    b: int
    """Only to the first."""
    c: int
    """Only to the other."""
    d: int
    """To neither."""

    @classmethod
    def of(cls, pairs: Iterable[tuple[bool, bool]]) -> "Pairs":
        seen = Counter(pairs)
        return cls(seen[True, True], seen[True, False], seen[False, True], seen[False, False])

    @property
    def phi(self) -> float:
        a, b, c, d = self
        margins = (a + b) * (c + d) * (a + c) * (b + d)
        return (a * d - b * c) / sqrt(margins) if margins else 0.0


def wilson(x: int, n: int, z: float) -> Interval:
    p = x / n
    centre = p + z * z / (2 * n)
    spread = z * sqrt(p * (1 - p) / n + z * z / (4 * n * n))
    scale = 1 + z * z / n
    # At the ends the formula gives exactly 0 and 1, which rounding would miss.
    lower = max(0.0, (centre - spread) / scale) if x else 0.0
    upper = min(1.0, (centre + spread) / scale) if x < n else 1.0
    return Interval(p, lower, upper)


def newcombe(pairs: Pairs, z: float) -> Interval:
    """The first gate's rate minus the other's."""
    n, phi = sum(pairs), pairs.phi
    first, other = wilson(pairs.a + pairs.b, n, z), wilson(pairs.a + pairs.c, n, z)

    def reach(own: float, others: float) -> float:
        return sqrt(max(0.0, own * own - 2 * phi * own * others + others * others))

    theta = (pairs.b - pairs.c) / n
    delta = reach(first.estimate - first.lower, other.upper - other.estimate)
    epsilon = reach(first.upper - first.estimate, other.estimate - other.lower)
    return Interval(theta, max(-1.0, theta - delta), min(1.0, theta + epsilon))


def percentile(ordered: list[float], q: float) -> float | None:
    """Interpolates linearly at (n - 1)q."""
    if not ordered:
        return None
    place = (len(ordered) - 1) * q
    below = int(place)
    above = min(below + 1, len(ordered) - 1)
    return ordered[below] + (ordered[above] - ordered[below]) * (place - below)
