"""What a random part of a corpus shows about the whole, however often one looks.

The bounds are the confidence sequence of Waudby-Smith and Ramdas, "Confidence sequences for sampling without
replacement" (NeurIPS 2020): at the true count, the ratio of prior to posterior is a martingale, so it ever
reaches 1 / risk with a chance of at most `risk`. Only the order of the items has to be random.
"""

from functools import lru_cache
from typing import NamedTuple

from driftgate.scoring.intervals import Pairs, wilson


class CountRange(NamedTuple):
    least: int
    most: int


def count_range(x: int, n: int, total: int, risk: float) -> CountRange:
    """How many of `total` items have a property that x of the first n had. Each end has its own `risk`."""
    return CountRange(total - _most(n - x, n, total, risk), _most(x, n, total, risk))


def stopped_wilson(x: int, n: int, total: int, z: float, risk: float) -> tuple[float, float]:
    """The span of the Wilson intervals that all `total` items could still have given."""
    least, most = count_range(x, n, total, risk)
    return wilson(least, total, z).lower, wilson(most, total, z).upper


def extreme_tables(seen: Pairs, total: int, other_errors: int | None, risk: float) -> list[Pairs]:
    """The tables of all `total` items that are best and worst for the first gate.

    `other_errors` is the other's count on all items, where that is known, as a baseline's is.
    """
    if other_errors is not None:
        rest = total - other_errors
        both = count_range(seen.a, seen.a + seen.c, other_errors, risk)
        alone = count_range(seen.b, seen.b + seen.d, rest, risk)
        return [Pairs(a, b, other_errors - a, rest - b) for a, b in zip(both, alone, strict=True)]
    both, first, other = (count_range(x, sum(seen), total, risk) for x in seen[:3])
    return [
        Pairs(a, b, c, total - a - b - c)
        for b, c in ((first.least, other.most), (first.most, other.least))
        for a in range(min(both.least, total - b - c), min(both.most, total - b - c) + 1)
    ]


@lru_cache(maxsize=2**16)
def _most(x: int, n: int, total: int, risk: float) -> int:
    """The last count before the first that is ruled out. Each is tested with a prior even on 0 to itself."""
    possible = total - (n - x)
    # The likelihoods of all counts up to this one, over its own. Plain arithmetic is alike on every machine.
    odds = 1.0
    for count in range(x + 1, possible + 1):
        odds = 1 + odds * ((count - x) * (total - count + 1)) / (count * (possible - count + 1))
        if odds * risk >= count + 1:
            return count - 1
    return possible
