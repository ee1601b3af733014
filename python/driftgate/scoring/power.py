"""How many items a criterion needs before it can pass outright."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from itertools import accumulate
from math import ceil, exp, floor, lgamma, log, log1p, sqrt

from driftgate.scoring.criteria import paired_state, single_rate_state
from driftgate.scoring.decide import exact
from driftgate.scoring.design import Criterion
from driftgate.scoring.intervals import Pairs

MOST_ITEMS = 100_000


@dataclass(frozen=True)
class Trial:
    """A criterion on a rate, and what is assumed about the gates that it judges."""

    criterion: Criterion
    z: float
    rate: float
    """The gate's true rate."""
    other_rate: float = 0.0
    """In a paired criterion, the true rate of what the gate is compared with. They err independently."""

    @property
    def is_hopeless(self) -> bool:
        """The truth itself is not short of the threshold, so more items cannot help."""
        return exact(self.rate) - exact(self.other_rate) >= exact(self.criterion.threshold)

    def most_errors(self, n: int, other_errors: int = 0) -> int:
        """The most errors in n items with which the criterion passes; -1 if even none is too many."""
        return bisect_left(range(n + 1), True, key=lambda x: not self._passes(x, other_errors, n)) - 1

    def fewest_other_errors(self, n: int) -> int | None:
        """How often the other gate must err in n items, for one that never does to pass."""
        errors = bisect_left(range(n + 1), True, key=lambda x: self._passes(0, x, n))
        return errors if errors <= n else None

    def power(self, n: int) -> float:
        """The chance that the criterion passes on n items."""
        first, chances = _binomial(n, self.rate)
        at_most = [0.0, *accumulate(chances)]
        start, others = _binomial(n, self.other_rate)
        allowed, power = self.most_errors(n, start), 0.0
        for other_errors, chance in enumerate(others, start):
            while allowed < n and self._passes(allowed + 1, other_errors, n):
                allowed += 1
            power += chance * at_most[max(0, min(len(chances), allowed - first + 1))]
        return min(1.0, power)

    def fewest_items(self) -> int | None:
        """What a gate that never errs needs."""
        return _smallest(lambda n: self._passes(0, floor(n * self.other_rate + 1e-9), n))

    def items_needed(self, power: float) -> int | None:
        """Power falls with each added item until one more error is allowed, and must hold in that dip."""
        if self.is_hopeless:
            return None

        def holds(n: int) -> bool:
            if self.power(n) < power:
                return False
            if self.criterion.kind != "single-rate":
                return True
            allowed = self.most_errors(n)
            step_up = _smallest(lambda more: self._passes(allowed + 1, 0, more + allowed))
            return step_up is None or self.power(step_up + allowed - 1) >= power

        return _smallest(holds)

    def _passes(self, errors: int, other_errors: int, n: int) -> bool:
        if self.criterion.kind == "single-rate":
            return single_rate_state(self.criterion, errors, n, self.z) == "passes"
        both = round(errors * other_errors / n) if n else 0
        pairs = Pairs(both, errors - both, other_errors - both, n - errors - other_errors + both)
        return paired_state(self.criterion, pairs, self.z) == "passes"


def _smallest(holds: Callable[[int], bool]) -> int | None:
    high = 1
    while not holds(high):
        if high == MOST_ITEMS:
            return None
        high = min(2 * high, MOST_ITEMS)
    return bisect_left(range(high + 1), True, high // 2 + 1, high, key=holds)


def _binomial(n: int, p: float) -> tuple[int, list[float]]:
    """The lowest count that is not vanishingly rare, and the chances from there up."""
    if p in (0, 1):
        return round(n * p), [1.0]
    reach = 7 * sqrt(n * p * (1 - p)) + 10
    low, high = max(0, floor(n * p - reach)), min(n, ceil(n * p + reach))
    return low, [
        exp(lgamma(n + 1) - lgamma(x + 1) - lgamma(n - x + 1) + x * log(p) + (n - x) * log1p(-p))
        for x in range(low, high + 1)
    ]
