"""The registered rates of one contender on one population."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from driftgate.scoring.decide import is_confident
from driftgate.scoring.design import CASCADE, Design
from driftgate.scoring.intervals import wilson
from driftgate.scoring.judgements import Judgement
from driftgate.scoring.table import Label

Figures = dict[str, Any]


class Rate(NamedTuple):
    """Which items a rate is taken over, and which of them it counts."""

    label: Label | None
    """None is all items."""
    happened: Callable[[Judgement], bool]

    def covers(self, judgement: Judgement) -> bool:
        return self.label in (None, judgement.item.label)

    def trials(self, judgements: Iterable[Judgement]) -> list[bool]:
        return [self.happened(each) for each in judgements if self.covers(each)]


RATES: Mapping[str, Rate] = {
    "missedDrift": Rate("RED", lambda each: each.wrong),
    "falseReject": Rate("GREEN", lambda each: each.wrong),
    "agreement": Rate(None, lambda each: not each.wrong),
    "abstentionRate": Rate(None, lambda each: each.decision is None),
    "escalation": Rate(None, lambda each: each.escalated),
}


def proportion(x: int, n: int, z: float) -> Figures:
    """With no items there is no estimate, rather than an estimate of 0."""
    estimate, lower, upper = wilson(x, n, z) if n else (None, None, None)
    return {"x": x, "n": n, "estimate": estimate, "lower": lower, "upper": upper}


def rate(trials: Sequence[bool], z: float) -> Figures:
    return proportion(sum(trials), len(trials), z)


def gate_metrics(name: str, judgements: Sequence[Judgement], design: Design) -> Figures:
    def of(metric: str, among: Iterable[Judgement] = judgements) -> Figures:
        return rate(RATES[metric].trials(among), design.z)

    def errors(among: Sequence[Judgement]) -> Figures:
        return {"missedDrift": of("missedDrift", among), "falseReject": of("falseReject", among)}

    red = [each for each in judgements if each.item.label == "RED"]
    green = [each for each in judgements if each.item.label == "GREEN"]
    figures = {
        "agreement": of("agreement"),
        **errors(judgements),
        "abstentionRate": {
            "red": of("abstentionRate", red),
            "green": of("abstentionRate", green),
            "all": of("abstentionRate"),
        },
        "decidedOnly": errors([each for each in judgements if each.decision]),
        "missedDriftSplit": {
            "codeLevel": of("missedDrift", (each for each in red if each.item.id not in design.comment_only)),
            "commentOnly": of("missedDrift", (each for each in red if each.item.id in design.comment_only)),
        },
        "missedIds": [each.item.id for each in red if each.wrong],
        "falseRejectIds": [each.item.id for each in green if each.wrong],
    }
    if name == CASCADE and design.cascade:
        figures["escalation"] = of("escalation")
    gate = design.gates.get(name)
    if gate and gate.typed:
        sure = (each for each in judgements if is_confident(each.p, design.confidence_threshold))
        figures["accuracyAtHighConfidence"] = of("agreement", sure)
    if gate and (gate.kind == "reviewer" or gate.runs > 1):
        figures["reviewerVariance"] = {
            "items": rate([len(set(each.runs)) > 1 for each in judgements], design.z),
            "perRunIndex": [
                {"run": run + 1, **errors([Judgement(each.item, each.runs[run]) for each in judgements])}
                for run in range(gate.runs)
            ],
        }
    return figures
