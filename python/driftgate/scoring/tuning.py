"""Chooses a threshold on one half of the items, and measures it on the other."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from driftgate.scoring.baselines import chosen_baseline, resolved
from driftgate.scoring.costs import Costs, as_number
from driftgate.scoring.criteria import Finding, judge_criterion
from driftgate.scoring.decide import typed_decision
from driftgate.scoring.design import CASCADE, Cascade, Criterion, Design
from driftgate.scoring.explore import CONFIDENCE_THRESHOLDS
from driftgate.scoring.judgements import Judgement, is_primary, judge_all, judge_cascade, paired
from driftgate.scoring.metrics import RATES, Figures, rate
from driftgate.scoring.table import Item

_DECISION_THRESHOLDS = tuple(hundredths / 100 for hundredths in range(1, 100))


@dataclass(frozen=True)
class Measured:
    """One threshold on one half."""

    threshold: float
    items: int
    missed: Figures
    rejected: Figures
    escalated: Figures
    usd_per_change: float | None
    findings: Sequence[tuple[Criterion, Finding]]

    @property
    def unmet(self) -> list[tuple[Criterion, Finding]]:
        return [(each, finding) for each, finding in self.findings if finding.state in ("refuted", None)]


@dataclass(frozen=True)
class Tuning:
    typed: str
    reviewer: str | None
    """With one, the threshold is the cascade's confidence. Without, it is the typed gate's decision's."""
    chosen: Measured
    """The best on the tuning half, whether or not it meets the criteria there."""
    held_out: Measured

    @property
    def succeeded(self) -> bool:
        return not (self.chosen.unmet or self.held_out.unmet)


def split(items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """Halves of the primary population, even in each label. No seed, so there is no second draw to prefer."""
    ordered = sorted(
        filter(is_primary, items),
        key=lambda item: (item.label, hashlib.sha256(item.id.encode(errors="backslashreplace")).digest()),
    )
    return ordered[::2], ordered[1::2]


def tune(design: Design, items: Sequence[Item], typed: str, reviewer: str | None) -> Tuning:
    """Both gates must have finished every item."""
    best = chosen_baseline(design, items)
    design = replace(
        design, cascade=Cascade(typed, reviewer, design.confidence_threshold) if reviewer else None
    )
    costs, criteria = Costs(design, items), _criteria(design, typed, best)
    tuning, held_out = (_Half(design, typed, half, costs, criteria) for half in split(items))
    registered = design.confidence_threshold if reviewer else design.decision_threshold

    def rank(each: Measured) -> tuple[float, ...]:
        unproven = sum(finding.state != "passes" for _, finding in each.findings)
        errors = (each.missed["x"], each.rejected["x"], each.escalated["x"])
        return len(each.unmet), unproven, *errors, abs(each.threshold - registered)

    thresholds = sorted({*(CONFIDENCE_THRESHOLDS if reviewer else _DECISION_THRESHOLDS), registered})
    chosen = min(map(tuning.measure, thresholds), key=rank)
    return Tuning(typed, reviewer, chosen, held_out.measure(chosen.threshold))


def _criteria(design: Design, typed: str, best: str | None) -> list[Criterion]:
    """The registered criteria, each asked of the setting, except those about a part that it lacks."""
    comparable = {"", *design.baselines, *([design.cascade.escalate_to] if design.cascade else [])}
    asked = (
        replace(resolved(each, best), gate=CASCADE if design.cascade else typed, id="", statement="")
        for each in design.criteria
        if design.cascade or each.metric != "escalation"
    )
    return list(dict.fromkeys(each for each in asked if each.compared_with in comparable))


class _Half:
    def __init__(
        self, design: Design, typed: str, items: Sequence[Item], costs: Costs, criteria: Sequence[Criterion]
    ) -> None:
        self._design, self._typed, self._costs, self._criteria = design, typed, costs, criteria
        self._judged = judge_all(design, items)

    def measure(self, threshold: float) -> Measured:
        z, judged = self._design.z, self._judged
        if cascade := self._design.cascade:
            name, own = (
                CASCADE,
                judge_cascade(paired(judged[self._typed], judged[cascade.escalate_to]), threshold),
            )
        else:
            name = self._typed
            own = [Judgement(each.item, typed_decision(each.p, threshold)) for each in judged[name]]
        missed, rejected, escalated = (
            rate(RATES[metric].trials(own), z) for metric in ("missedDrift", "falseReject", "escalation")
        )
        findings = [
            (each, judge_criterion(each, own, judged.get(each.compared_with, ()), self._costs, z))
            for each in self._criteria
        ]
        cost = as_number(self._costs.per_change(name, own, impute=True))
        return Measured(threshold, len(own), missed, rejected, escalated, cost, findings)
