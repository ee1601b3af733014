"""The registered rates of one contender on one population."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from driftgate.scoring.decide import is_confident
from driftgate.scoring.design import CASCADE, Design
from driftgate.scoring.intervals import wilson
from driftgate.scoring.judgements import Judgement
from driftgate.scoring.sequential_bounds import stopped_wilson
from driftgate.scoring.table import Item, Label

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
ERRORS = ("missedDrift", "falseReject")


def proportion(x: int, n: int, z: float) -> Figures:
    """With no items there is no estimate, rather than an estimate of 0."""
    estimate, lower, upper = wilson(x, n, z) if n else (None, None, None)
    return {"x": x, "n": n, "estimate": estimate, "lower": lower, "upper": upper}


def rate(trials: Sequence[bool], z: float) -> Figures:
    return proportion(sum(trials), len(trials), z)


def gate_metrics(
    name: str, judgements: Sequence[Judgement], design: Design, spared: Sequence[Item] = ()
) -> Figures:
    """Every registered rate of one contender. `spared` are the items that come after its sequential stop."""

    def measured(trials: Sequence[bool], unseen: int | None) -> Figures:
        """`unseen` is None if only the answers on the spared items could tell how many of them count."""
        figures = rate(trials, design.z)
        if design.sequential and spared and trials:
            figures["lower"], figures["upper"] = (
                (None, None)
                if unseen is None
                else stopped_wilson(
                    sum(trials), len(trials), len(trials) + unseen, design.z, design.sequential.risk
                )
            )
        return figures

    def of(
        metric: str, where: Callable[[Item], bool] = lambda _: True, among: Sequence[Judgement] = judgements
    ) -> Figures:
        counted = RATES[metric]
        unseen = sum(where(item) and counted.label in (None, item.label) for item in spared)
        return measured(counted.trials(each for each in among if where(each.item)), unseen)

    def of_answers(metric: str, where: Callable[[Judgement], object]) -> Figures:
        return measured(RATES[metric].trials(filter(where, judgements)), None)

    def errors(among: Sequence[Judgement]) -> Figures:
        return {metric: of(metric, among=among) for metric in ERRORS}

    figures = {
        "agreement": of("agreement"),
        **errors(judgements),
        "abstentionRate": {
            "red": of("abstentionRate", lambda item: item.label == "RED"),
            "green": of("abstentionRate", lambda item: item.label == "GREEN"),
            "all": of("abstentionRate"),
        },
        "decidedOnly": {metric: of_answers(metric, lambda each: each.decision) for metric in ERRORS},
        "missedDriftSplit": {
            "codeLevel": of("missedDrift", lambda item: item.id not in design.comment_only),
            "commentOnly": of("missedDrift", lambda item: item.id in design.comment_only),
        },
        "missedIds": [each.item.id for each in judgements if each.wrong and each.item.label == "RED"],
        "falseRejectIds": [each.item.id for each in judgements if each.wrong and each.item.label == "GREEN"],
    }
    if name == CASCADE and design.cascade:
        figures["escalation"] = of("escalation")
    gate = design.gates.get(name)
    if gate and gate.typed:
        figures["accuracyAtHighConfidence"] = of_answers(
            "agreement", lambda each: is_confident(each.p, design.confidence_threshold)
        )
    if gate and (gate.reviews or gate.runs > 1):
        figures["reviewerVariance"] = {
            "items": measured([len(set(each.runs)) > 1 for each in judgements], len(spared)),
            "perRunIndex": [
                {"run": run + 1, **errors([Judgement(each.item, each.runs[run]) for each in judgements])}
                for run in range(gate.runs)
            ],
        }
    return figures
