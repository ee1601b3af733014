"""What each gate, the cascade and each baseline made of each item."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from driftgate.scoring.decide import call_decision, is_confident, majority
from driftgate.scoring.design import CASCADE, Design
from driftgate.scoring.table import MEANT_LABEL, NOT_RUN, Decision, Item, Label, Outcome

DECISION_FOR: dict[Label | None, Decision] = {"RED": "REJECT", "GREEN": "ACCEPT"}


class Judgement(NamedTuple):
    item: Item
    decision: Decision | None
    """None is an abstention."""
    runs: tuple[Decision | None, ...] = ()
    p: float | None = None
    """Over several runs, the highest confidence that a majority for the decision reaches."""
    escalated: bool = False

    @property
    def wrong(self) -> bool:
        """Worst case: an abstention counts against the gate."""
        return self.decision != DECISION_FOR.get(self.item.label)


Judged = Mapping[str, Sequence[Judgement]]
"""By contender."""


def is_primary(item: Item) -> bool:
    """The label agrees with its author's intent."""
    return item.label == MEANT_LABEL[item.intent]


def primary(judgements: Iterable[Judgement]) -> list[Judgement]:
    return [each for each in judgements if is_primary(each.item)]


def judge_all(design: Design, items: Sequence[Item]) -> dict[str, list[Judgement]]:
    """By contender, in id order. An item with a call still to make is left out: it is no abstention."""
    items = sorted(items, key=lambda item: item.id)
    judged = {gate: _judge_gate(gate, items, design.decision_threshold) for gate in design.gates}
    for baseline in design.baselines:
        judged[baseline] = [Judgement(item, DECISION_FOR.get(item.baselines.get(baseline))) for item in items]
    if cascade := design.cascade:
        pairs = paired(judged[cascade.fast_gate], judged[cascade.escalate_to])
        judged[CASCADE] = judge_cascade(pairs, cascade.confidence_threshold)
    return {name: judged[name] for name in design.contenders}


def judge_cascade(pairs: Iterable[tuple[Judgement, Judgement]], threshold: float) -> list[Judgement]:
    return [
        Judgement(fast.item, fast.decision)
        if is_confident(fast.p, threshold)
        else Judgement(fast.item, slow.decision, escalated=True)
        for fast, slow in pairs
    ]


def paired(first: Iterable[Judgement], other: Iterable[Judgement]) -> list[tuple[Judgement, Judgement]]:
    """The items that both have judged."""
    by_id = {each.item.id: each for each in other}
    return [(each, by_id[each.item.id]) for each in first if each.item.id in by_id]


def answered_rightly(items: Sequence[Item], excused: Callable[[str], bool]) -> list[Item] | None:
    """The table if each call with an excused failure had been right and sure. None if there is none."""

    def is_excused(call: Outcome) -> bool:
        return call.failure is not None and call.failure != NOT_RUN and excused(call.failure)

    def mended(item: Item, call: Outcome) -> Outcome:
        if not is_excused(call):
            return call
        return replace(
            call, failure=None, decision=DECISION_FOR.get(item.label), p=float(item.label == "RED")
        )

    if not any(is_excused(call) for item in items for calls in item.calls.values() for call in calls):
        return None
    return [
        replace(
            item,
            calls={gate: tuple(mended(item, call) for call in calls) for gate, calls in item.calls.items()},
        )
        for item in items
    ]


def _judge_gate(gate: str, items: Sequence[Item], threshold: float) -> list[Judgement]:
    judgements = []
    for item in items:
        calls = item.calls[gate]
        if any(call.failure == NOT_RUN for call in calls):
            continue
        runs = tuple(call_decision(call, threshold) for call in calls)
        decision = majority(runs)
        votes = [
            call.p for call, run in zip(calls, runs, strict=True) if run == decision and call.p is not None
        ]
        votes.sort(reverse=decision == "REJECT")
        last_needed = len(calls) // 2
        p = votes[last_needed] if decision and len(votes) > last_needed else None
        judgements.append(Judgement(item, decision, runs, p))
    return judgements
