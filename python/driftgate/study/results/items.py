"""Joins labels, baselines and calls into the table that is scored."""

from collections.abc import Iterable, Mapping, Sequence

from driftgate.errors import Mismatch
from driftgate.gates.gate import Answer
from driftgate.records.documents import Record
from driftgate.runs import clock
from driftgate.runs.journal import Call, counted_calls
from driftgate.scoring.design import Design
from driftgate.scoring.table import NOT_RUN, Item, Outcome
from driftgate.study.folder import Study
from driftgate.study.layout import BASELINES, MANIFEST
from driftgate.study.running.attempts import final_calls

EXCLUDED = "excluded"

_NOT_RUN = Outcome(failure=NOT_RUN)


def current_calls(study: Study, calls: Iterable[Call]) -> list[Call]:
    """The calls that count: the last attempts, on the corpus, since each gate was last amended."""
    series = {name: study.terms.series(name) for name in study.design.gates}
    attempts = (call for call in counted_calls(calls) if call.key.series == series.get(call.key.gate))
    return final_calls(study.terms, attempts)


def exclusion(call: Call, design: Design) -> str | None:
    """Why the clock rule excludes a call, if it does."""
    needs_header = design.gates[call.key.gate].dated and not call.answer.failure
    started, not_before = clock.parse_stamp(call.intent["at"]), clock.parse_stamp(call.start["notBefore"])
    return clock.exclusion(started, call.answer.server_date, not_before, needs_header=needs_header)


def items_of(study: Study, current: Iterable[Call]) -> list[Item]:
    """The study's table, with the calls that count."""
    outcomes = {
        (call.key.gate, call.key.item, call.key.run): outcome_of(
            call.answer, call.latency_ms, is_excluded=exclusion(call, study.design) is not None
        )
        for call in current
    }
    baselines = study.tree.record("baselines", BASELINES)
    return join_items(study.design, study.corpus.entries, study.labels, baselines, outcomes)


def outcome_of(answer: Answer, latency_ms: float | None, *, is_excluded: bool) -> Outcome:
    """An excluded call abstains, but it was still paid for."""
    failure = answer.failure or (EXCLUDED if is_excluded else None)
    return Outcome(
        p=None if failure else answer.p,
        decision=None if failure else answer.decision,
        failure=failure,
        cost_usd=answer.cost_usd,
        latency_ms=latency_ms,
        tokens=answer.tokens,
        saw_change=answer.saw_change,
        conflicting=answer.conflicting,
    )


def join_items(
    design: Design,
    entries: Sequence[Record],
    labels: Record,
    baselines: Record,
    outcomes: Mapping[tuple[str, str, int], Outcome],
) -> list[Item]:
    """`outcomes` is by gate, item and run."""
    labelled = {item["id"]: item for item in labels["items"]}
    predictions = {name: scores["predictions"] for name, scores in baselines["baselines"].items()}
    covers = [labelled, *(predictions.get(name, {}) for name in design.baselines)]
    if lacking := next(
        (entry["id"] for entry in entries if any(entry["id"] not in each for each in covers)), None
    ):
        raise Mismatch(f"{MANIFEST}: {lacking} lacks a label or a baseline's prediction")

    def item_of(entry: Record) -> Item:
        item, label = entry["id"], labelled[entry["id"]]["label"]
        return Item(
            id=item,
            family=entry["family"],
            intent=entry["intent"],
            label=None if label == "EXCLUDED" else label,
            violated_rules=tuple(labelled[item]["rules"]),
            baselines={name: predictions[name][item] for name in design.baselines},
            calls={
                name: tuple(outcomes.get((name, item, run), _NOT_RUN) for run in range(1, gate.runs + 1))
                for name, gate in design.gates.items()
            },
        )

    return [item_of(entry) for entry in entries]
