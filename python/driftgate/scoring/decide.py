"""The decision rules. A number means the decimal that it prints as, so 1 - 0.1 is exactly 0.9."""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache

from driftgate.scoring.table import Decision, Outcome

DECISION_THRESHOLD = 0.5
CONFIDENCE_THRESHOLD = 0.9


def exact(number: float) -> Fraction:
    return Fraction(repr(number))


def probability(value: object) -> float | None:
    """`value` if it is a number from 0 to 1. Anything else, NaN and booleans included, is no answer."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        return None
    return float(value)


def typed_decision(p: float | None, threshold: float = DECISION_THRESHOLD) -> Decision | None:
    if (p := probability(p)) is None:
        return None
    return "REJECT" if p >= threshold else "ACCEPT"


def confidence(p: float) -> float:
    return p if p >= 0.5 else _complement(p)


def is_confident(p: float | None, threshold: float = CONFIDENCE_THRESHOLD) -> bool:
    """The cascade's rule: a confident answer is final, and any other is escalated."""
    return (p := probability(p)) is not None and (p >= threshold or p <= _complement(threshold))


def majority(decisions: Sequence[Decision | None]) -> Decision | None:
    """What more than half of all runs gave, abstaining runs included in the count."""
    if 2 * decisions.count("REJECT") > len(decisions):
        return "REJECT"
    return "ACCEPT" if 2 * decisions.count("ACCEPT") > len(decisions) else None


def call_decision(outcome: Outcome, threshold: float = DECISION_THRESHOLD) -> Decision | None:
    """A failed or excluded call abstains, whatever it answered."""
    if outcome.failure:
        return None
    return outcome.decision or typed_decision(outcome.p, threshold)


@lru_cache(maxsize=256)
def _complement(p: float) -> float:
    return float(1 - exact(p))
