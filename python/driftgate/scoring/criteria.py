"""Judges one criterion. Counts are compared with thresholds as exact fractions."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from driftgate.scoring.costs import Costs, as_number
from driftgate.scoring.decide import exact
from driftgate.scoring.design import Criterion, State
from driftgate.scoring.intervals import Interval, Pairs, newcombe, wilson
from driftgate.scoring.judgements import Judgement, paired
from driftgate.scoring.metrics import RATES, Figures, proportion, rate

_LARGEST_RATIO = Fraction(10**18)


class Finding(NamedTuple):
    state: State | None
    """None when there is no item to judge by."""
    figures: Figures


def judge_criterion(
    criterion: Criterion, first: Sequence[Judgement], other: Sequence[Judgement], costs: Costs, z: float
) -> Finding:
    if criterion.kind == "point-ratio":
        return _point_ratio(criterion, paired(first, other), costs)
    metric = RATES[criterion.metric]
    if criterion.kind == "single-rate":
        figures = rate(metric.trials(first), z)
        return Finding(single_rate_state(criterion, figures["x"], figures["n"], z), {"interval": figures})
    both = paired(filter(metric.covers, first), other)
    pairs = Pairs.of((metric.happened(one), metric.happened(two)) for one, two in both)
    estimate, lower, upper = newcombe(pairs, z) if both else (None, None, None)
    interval = {
        "estimate": estimate,
        "lower": lower,
        "upper": upper,
        "phi": pairs.phi,
        "first": proportion(pairs.a + pairs.b, len(both), z),
        "second": proportion(pairs.a + pairs.c, len(both), z),
        "n": len(both),
    }
    return Finding(paired_state(criterion, pairs, z), {"table": pairs._asdict(), "interval": interval})


def single_rate_state(criterion: Criterion, x: int, n: int, z: float) -> State | None:
    return _state(criterion, Fraction(x, n), wilson(x, n, z), may_touch=True) if n else None


def paired_state(criterion: Criterion, pairs: Pairs, z: float) -> State | None:
    n = sum(pairs)
    return (
        _state(criterion, Fraction(pairs.b - pairs.c, n), newcombe(pairs, z), may_touch=False) if n else None
    )


def _state(criterion: Criterion, estimate: Fraction, interval: Interval, *, may_touch: bool) -> State:
    """A single rate passes with its bound on the threshold; a difference must lie entirely short of it."""
    if estimate > exact(criterion.threshold):
        return "refuted"
    excess = interval.upper - criterion.threshold
    return "passes" if excess < 0 or (may_touch and excess == 0) else "notEstablished"


def _point_ratio(criterion: Criterion, both: Sequence[tuple[Judgement, Judgement]], costs: Costs) -> Finding:
    first = costs.per_change(criterion.gate, [one for one, _ in both], impute=True)
    other = costs.per_change(criterion.compared_with, [two for _, two in both], impute=False)
    figures = {
        "cascadeMean": as_number(first),
        "reviewerMean": as_number(other),
        "ratio": float(min(first / other, _LARGEST_RATIO)) if first is not None and other else None,
    }
    if other is None:
        return Finding(None, figures)
    below = first is not None and first < exact(criterion.threshold) * other
    return Finding("passes" if below else "refuted", figures)
