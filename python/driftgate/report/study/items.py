"""The data behind the HTML report's table of items. It is compact, since there may be many thousands."""

from collections.abc import Mapping
from typing import Any

from driftgate.records.documents import Record
from driftgate.report.study.wording import cost_basis
from driftgate.report.text import milliseconds, money, visible
from driftgate.runs.journal import JOURNAL, calls_in, counted_calls
from driftgate.scoring.decide import call_decision, confidence
from driftgate.scoring.judgements import Judged, is_primary
from driftgate.scoring.sequential import Stopping
from driftgate.scoring.table import NOT_RUN, Item, Outcome
from driftgate.study.layout import patch_file
from driftgate.study.results.compute import Results
from driftgate.trees.diff_reader import parse_diff

MOST_CHARACTERS = 50_000
"""Of one diff or one review. The page says where the rest is."""

_LETTERS = {"ACCEPT": "A", "REJECT": "R", None: "?"}


def item_data(
    results: Results, judged: Judged, sizes: Mapping[str, tuple[int, str]], stopping: Stopping
) -> Any:
    """`sizes` gives each item's changed lines, and their range. An empty field is left out."""
    design, study, cascade = results.design, results.study, results.design.cascade
    by_id = {name: {each.item.id: each for each in own} for name, own in judged.items()}
    spared = {name: {item.id for item in stopping.spared(name)} for name in judged}
    reviews = _reviews(results)
    violations = {each["id"]: each["violations"] for each in study.labels["items"]} if study else {}

    def answer(name: str, item: Item) -> Record:
        calls = {run: call for run, call in enumerate(item.calls.get(name, ()), 1) if call.failure != NOT_RUN}
        fields: Record = {
            "calls": [
                [_describe(call, design.decision_threshold), *reviews.get((name, item.id, run), ())]
                for run, call in calls.items()
            ],
            "marks": sorted({mark for call in calls.values() for mark in _marks(call)}),
        }
        own = by_id[name].get(item.id)
        if own is None:
            progress = f"{len(calls)} of {len(item.calls[name])} runs" if calls else "not run"
            return _filled(fields | {"pending": "not needed" if item.id in spared[name] else progress})
        runs = "".join(_LETTERS[run] for run in own.runs)
        fields |= {"decision": _LETTERS[own.decision], "runs": runs if len(runs) > 1 else None}
        if own.p is not None:
            fields |= {"p": own.p, "confidence": confidence(own.p)}
        return _filled(fields)

    def row(item: Item) -> Record:
        places: dict[str, set[str]] = {visible(rule): set() for rule in item.violated_rules}
        for each in violations.get(item.id, ()):
            places.setdefault(visible(each["rule"]), set()).add(visible(each["ref"]))
        fields: Record = {
            "id": visible(item.id),
            "family": visible(item.family),
            "label": item.label or "EXCLUDED",
            "outside": not is_primary(item) or None,
            "comment": item.id in design.comment_only or None,
            "broken": [[rule, sorted(refs)] for rule, refs in places.items()],
            "size": sizes.get(item.id),
            "answers": [answer(name, item) for name in judged],
        }
        if study:
            diff = study.corpus.diff(item.id)
            fields |= {
                "diff": _shortened(diff, patch_file(item.id)),
                "files": _files(diff) if places else None,
            }
        return _filled(fields)

    rules = (*study.corpus.rules.rules, *study.corpus.rules.prose) if study else ()
    return {
        "gates": list(judged),
        "cascade": cascade and [cascade.fast_gate, cascade.escalate_to, cascade.confidence_threshold],
        "bases": [
            cost_basis(design, name)
            if results.document["costPer1000"].get(name, {}).get("callsWithCost")
            else ""
            for name in judged
        ],
        "rules": [[visible(rule.id), visible(rule.describe())] for rule in rules],
        "items": [row(item) for item in sorted(results.items, key=lambda item: item.id)],
    }


def _filled(fields: Record) -> Record:
    return {name: value for name, value in fields.items() if value not in (None, "", [])}


def _files(diff: str) -> list[str]:
    """The path behind each `+++` line, which may spell it in quotes."""
    return [visible(file.path) for file in parse_diff(diff.encode()) if file.hunks]


def _marks(call: Outcome) -> list[str]:
    marks = {
        "failed": call.failure is not None,
        "blind": call.saw_change is False and not call.failure,
        "conflicting": call.conflicting,
        "without a cost": call.cost_usd is None,
    }
    return [mark for mark, holds in marks.items() if holds]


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
