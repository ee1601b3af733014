"""The data behind the HTML report's table of items. It is compact, since there may be many thousands."""

from collections.abc import Mapping
from typing import Any

from driftgate.report.study.wording import cost_basis
from driftgate.report.text import milliseconds, money, visible
from driftgate.runs.journal import JOURNAL, calls_in, counted_calls
from driftgate.scoring.decide import call_decision
from driftgate.scoring.design import CASCADE
from driftgate.scoring.judgements import Judged, is_primary
from driftgate.scoring.table import NOT_RUN, Item, Outcome
from driftgate.study.layout import patch_file
from driftgate.study.results.compute import Results

MOST_CHARACTERS = 50_000
"""Of one diff or one review. The page says where the rest is."""

_LETTERS = {"ACCEPT": "A", "REJECT": "R", None: "?"}


def item_data(results: Results, judged: Judged, sizes: Mapping[str, int]) -> Any:
    design, study = results.design, results.study
    by_id = {name: {each.item.id: each for each in own} for name, own in judged.items()}
    reviews = _reviews(results)
    violations = {each["id"]: each["violations"] for each in study.labels["items"]} if study else {}

    def answers(name: str, item: Item) -> list[list[str]]:
        if name == CASCADE and design.cascade:
            own = by_id[name].get(item.id)
            gate = design.cascade.escalate_to if own and own.escalated else design.cascade.fast_gate
            return [[f"{(own.decision or 'abstained').lower()}, as {gate} did"]] if own else []
        return [
            [_describe(call, design.decision_threshold), *reviews.get((name, item.id, run), ())]
            for run, call in enumerate(item.calls.get(name, ()), 1)
            if call.failure != NOT_RUN
        ]

    def row(item: Item) -> list[object]:
        broken = [f"{each['rule']} at {each['ref']}" for each in violations.get(item.id, ())]
        return [
            visible(item.id),
            visible(item.family),
            item.label or "EXCLUDED",
            int(is_primary(item)),
            [visible(text) for text in broken or item.violated_rules],
            sizes.get(item.id),
            "".join(_LETTERS[own[item.id].decision] if item.id in own else "-" for own in by_id.values()),
            [answers(name, item) for name in judged],
            _shortened(study.corpus.diff(item.id), patch_file(item.id)) if study else None,
        ]

    return {
        "gates": list(judged),
        "bases": [
            cost_basis(design, name)
            if results.document["costPer1000"].get(name, {}).get("callsWithCost")
            else ""
            for name in judged
        ],
        "rows": [row(item) for item in sorted(results.items, key=lambda item: item.id)],
    }


def _describe(call: Outcome, threshold: float) -> str:
    decision = call_decision(call, threshold)
    facts = (
        decision.lower() if decision else f"abstained: {visible(call.failure or 'no verdict')}",
        call.p is not None and f"p = {call.p}",
        call.cost_usd is not None and money(call.cost_usd),
        call.latency_ms is not None and milliseconds(call.latency_ms),
        call.saw_change is False and "blind",
        call.conflicting and "conflicting verdicts",
    )
    return ", ".join(fact for fact in facts if isinstance(fact, str))


def _reviews(results: Results) -> dict[tuple[str, str, int], list[str]]:
    """What a reviewer wrote or a command printed, by gate, item and run."""
    if results.study is None:
        return {}
    gates = results.document["provenance"]["gates"]
    return {
        (call.key.gate, call.key.item, call.key.run): [_shortened(text, JOURNAL)]
        for call in counted_calls(calls_in(results.study.journal))
        if isinstance(text := call.answer.evidence.get("result") or call.answer.evidence.get("stdout"), str)
        and call.key.series == gates.get(call.key.gate, {}).get("series")
    }


def _shortened(text: str, whole: str) -> str:
    rest = f"\n[{len(text) - MOST_CHARACTERS:,} more characters are in {whole}]" * (
        len(text) > MOST_CHARACTERS
    )
    return visible(text[:MOST_CHARACTERS].replace("\r\n", "\n") + rest)
