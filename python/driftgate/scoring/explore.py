"""Figures that no registration asks for. Reports mark them as exploratory."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from statistics import fmean
from typing import NamedTuple

from driftgate.scoring.costs import Costs, as_number
from driftgate.scoring.decide import confidence
from driftgate.scoring.design import Cascade
from driftgate.scoring.judgements import Judged, Judgement
from driftgate.scoring.metrics import Figures, proportion, rate
from driftgate.scoring.table import Item, Label

CONFIDENCE_THRESHOLDS = tuple(hundredths / 100 for hundredths in range(50, 101))
_BIN_EDGES = tuple(tenths / 10 for tenths in range(1, 10))


class Setting(NamedTuple):
    """The cascade at one confidence threshold."""

    threshold: float
    missed: Figures
    rejected: Figures
    escalated: Figures
    usd_per_change: float | None


class Calibration(NamedTuple):
    bins: list[tuple[float, Figures]]
    """For each tenth of p that has answers: their mean p, and how many were RED."""
    tenths: list[int]
    """Which tenth each bin is, from 0."""
    brier: float
    expected_error: float


def errors_by(
    groups: Callable[[Item], Iterable[str]], label: Label, judged: Judged, z: float
) -> dict[str, dict[str, Figures]]:
    """By group, then by contender: how many items with this label it got wrong. An item may be in several."""
    trials: dict[str, dict[str, list[bool]]] = defaultdict(lambda: {name: [] for name in judged})
    for name, judgements in judged.items():
        for each in judgements:
            if each.item.label == label:
                for group in groups(each.item):
                    trials[group][name].append(each.wrong)
    return {group: {name: rate(own, z) for name, own in trials[group].items()} for group in sorted(trials)}


def sweep(
    cascade: Cascade, pairs: Sequence[tuple[Judgement, Judgement]], costs: Costs, z: float
) -> list[Setting]:
    """The cascade as its threshold rises. Each item changes hands once, so this is one pass."""
    thresholds = sorted({*CONFIDENCE_THRESHOLDS, cascade.confidence_threshold})
    escalated_from = defaultdict(list)
    for fast, slow in pairs:
        escalated_from[0 if fast.p is None else bisect_right(thresholds, confidence(fast.p))].append(
            (fast, slow)
        )
    labels = Counter(fast.item.label for fast, _ in pairs)
    wrong = Counter(fast.item.label for fast, _ in pairs if fast.wrong)
    spent = costs.spent(cascade.fast_gate, (fast for fast, _ in pairs), impute=True)
    escalated, settings = 0, []
    for step, threshold in enumerate(thresholds):
        moved = escalated_from[step]
        escalated += len(moved)
        for fast, slow in moved:
            wrong[fast.item.label] += slow.wrong - fast.wrong
        extra = costs.spent(cascade.escalate_to, (slow for _, slow in moved), impute=True)
        spent = None if spent is None or extra is None else spent + extra
        settings.append(
            Setting(
                threshold,
                proportion(wrong["RED"], labels["RED"], z),
                proportion(wrong["GREEN"], labels["GREEN"], z),
                proportion(escalated, len(pairs), z),
                as_number(spent and spent / Fraction(len(pairs))),
            )
        )
    return settings


def calibration(judgements: Iterable[Judgement], z: float) -> Calibration | None:
    """How often a change was RED, against the probability that the gate gave it."""
    answers = [(each.p, each.item.label == "RED") for each in judgements if each.p is not None]
    if not answers:
        return None
    binned = defaultdict(list)
    for p, red in answers:
        binned[bisect_right(_BIN_EDGES, p)].append((p, red))
    bins = [(fmean(p for p, _ in own), rate([red for _, red in own], z)) for _, own in sorted(binned.items())]
    return Calibration(
        bins,
        sorted(binned),
        brier=fmean((p - red) ** 2 for p, red in answers),
        expected_error=fmean([abs(p - red["estimate"]) for p, red in bins], [red["n"] for _, red in bins]),
    )
