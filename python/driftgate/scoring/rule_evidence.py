"""Whether a prose rule may block, from how its judge did on independent examples and commits."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

from driftgate.scoring.metrics import Figures, rate
from driftgate.scoring.table import Decision

Action = Literal["block", "warn", "more-examples"]

_THRESHOLDS = tuple(step / 20 for step in range(1, 20))
# With fewer, a rate over its limit is as likely to be bad luck.
_ENOUGH_TO_REFUTE = 10


class Trial(NamedTuple):
    """One example or commit before one rule's judge."""

    item: str
    is_red: bool
    is_example: bool
    decide: Callable[[float | None], Decision | None]
    """The ruling at a threshold. None is the registered policy."""

    def is_wrong(self, threshold: float | None) -> bool:
        """An abstention is wrong, as in every study."""
        return self.decide(threshold) != ("REJECT" if self.is_red else "ACCEPT")


class Limits(NamedTuple):
    missed: float
    false_rejects: float
    z: float


class Assessment(NamedTuple):
    action: Action
    reason: str
    threshold: float | None
    missed: Figures
    false_rejects: Figures
    wrong: Sequence[Trial]
    """The trials that those two rates count."""


def assess(trials: Sequence[Trial], limits: Limits, registered: float | None) -> Assessment:
    """Tries the registered threshold on every trial. Any other is chosen on half, and judged on the rest.

    With no `registered` threshold, a second stage had its say, and its calls cannot be replayed at another.
    """
    first = _assess(trials, limits, registered)
    if first.action == "block" or registered is None:
        return first
    ordered = sorted(trials, key=lambda each: (each.is_red, each.is_example, _digest(each.item)))
    choosing, held_out = ordered[::2], ordered[1::2]
    errors = {threshold: _error(choosing, threshold) for threshold in (*_THRESHOLDS, registered)}
    best = sorted(threshold for threshold, error in errors.items() if error == min(errors.values()))
    if registered in best:
        return first
    second = _assess(held_out, limits, best[len(best) // 2])
    has_enough = min(second.missed["n"], second.false_rejects["n"]) >= _ENOUGH_TO_REFUTE / 2
    is_better = second.action == "block" or (
        has_enough
        and (first.action, second.action) == ("warn", "more-examples")
        and _is_within(second, limits)
    )
    return (
        second._replace(reason=f"{second.reason}, on the half that did not choose its threshold")
        if is_better
        else first
    )


def _assess(trials: Sequence[Trial], limits: Limits, threshold: float | None) -> Assessment:
    def share(wanted: Callable[[Trial], bool]) -> Figures:
        return rate([each.is_wrong(threshold) for each in trials if wanted(each)], limits.z)

    missed, rejected = share(lambda each: each.is_red), share(lambda each: not each.is_red)
    # Most commits come nowhere near a rule, and must not hide how it does on those that do.
    near_misses = share(lambda each: each.is_example and not each.is_red)

    def outcome(action: Action, reason: str) -> Assessment:
        return Assessment(
            action, reason, threshold, missed, rejected, [each for each in trials if each.is_wrong(threshold)]
        )

    if _is_refuted(rejected, limits.false_rejects):
        return outcome("warn", f"it holds up more than {limits.false_rejects:.0%} of clean changes")
    if _is_refuted(near_misses, limits.false_rejects):
        return outcome("warn", f"it rejects {near_misses['x']} of its {near_misses['n']} clean examples")
    if _is_refuted(missed, limits.missed):
        return outcome("warn", f"it misses more than {limits.missed:.0%} of violations")
    lacking = {
        "fail": not _is_established(missed, limits.missed),
        "pass": not _is_established(rejected, limits.false_rejects)
        or (near_misses["estimate"] or 0) > limits.false_rejects,
    }
    if any(lacking.values()):
        kinds = " and that ".join(kind for kind, lacks in lacking.items() if lacks)
        return outcome("more-examples", f"it has too few examples that {kinds} to bound its error")
    return outcome(
        "block",
        f"it holds up under {limits.false_rejects:.0%} of clean changes and misses under {limits.missed:.0%}",
    )


def _is_refuted(figures: Figures, limit: float) -> bool:
    if not figures["n"]:
        return False
    return bool(figures["estimate" if figures["n"] >= _ENOUGH_TO_REFUTE else "lower"] > limit)


def _is_established(figures: Figures, limit: float) -> bool:
    return bool(figures["n"] and figures["upper"] <= limit)


def _is_within(assessment: Assessment, limits: Limits) -> bool:
    return bool(
        assessment.missed["estimate"] <= limits.missed
        and assessment.false_rejects["estimate"] <= limits.false_rejects
    )


def _error(trials: Sequence[Trial], threshold: float) -> int:
    return sum(each.is_wrong(threshold) for each in trials)


def _digest(item: str) -> bytes:
    return hashlib.sha256(item.encode(errors="backslashreplace")).digest()
