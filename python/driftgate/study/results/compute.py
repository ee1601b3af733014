"""A study's results. They derive from its pinned files and its journal, and from nothing else."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from driftgate.records.chain import Chain
from driftgate.records.documents import Record
from driftgate.records.tool import tool_identity
from driftgate.runs.journal import Call, calls_in, counted_calls, identities_behind, last_stop
from driftgate.runs.ledger import Ledger
from driftgate.runs.results import RESULTS, scored_head
from driftgate.runs.runner import SPEND_CAP
from driftgate.runs.verify import refuse_lost_tail
from driftgate.scoring.design import Design
from driftgate.scoring.score import score
from driftgate.scoring.sequential import Stopping, gate_stops
from driftgate.scoring.table import Item
from driftgate.study import layout
from driftgate.study.folder import Study
from driftgate.study.registration.document import budget_of
from driftgate.study.results.items import current_calls, exclusion, items_of
from driftgate.study.running.hang_stop import HANG_STOP, HangStop


@dataclass(frozen=True)
class Results:
    registration: Record
    design: Design
    items: list[Item]
    document: Record
    """results.json."""
    study: Study | None = None
    """None when the items came from a table."""

    @cached_property
    def stopping(self) -> Stopping:
        """Where a sequential design stopped each gate."""
        return Stopping(self.design, self.items)

    @cached_property
    def counted_items(self) -> list[Item]:
        """The items without the calls that were still in flight when a sequential design stopped."""
        return list(self.stopping.counted_items())


def compute_results(study: Study, journal: Chain | None = None) -> Results:
    """`journal` is an earlier state of the study's own, for an audit of older results."""
    study.verify()
    if journal is None:
        refuse_lost_calls(study, journal := study.journal)
    terms, design = study.terms, study.design
    calls = calls_in(journal)
    series = {name: terms.series(name) for name in design.gates}
    counted = counted_calls(calls)
    current = current_calls(study, calls)
    again = (call.key for call in counted if call.key.attempt > 1)
    made_again = Counter(key.gate for key in again if key.series == series.get(key.gate))
    excluded = {call.key: reason for call in current if (reason := exclusion(call, design))}
    items = items_of(study, current)
    stopped = gate_stops(design, items)
    needed = {name: stopped.get(name, len(items)) * gate.runs for name, gate in design.gates.items()}
    by_gate = {name: [call for call in current if call.key.gate == name] for name in design.gates}
    stops = [
        stop for name, own in by_gate.items() if (stop := _stop(study, journal, name, own, needed[name]))
    ]
    superseded = Counter((call.key.gate, call.key.series) for call in counted)

    document = {
        "schemaVersion": 1,
        "experiment": study.registration["experiment"]["id"],
        "parentSha256": terms.versions[0].sha256,
        "notBefore": terms.not_before,
        **score(design, items, stops[0]["reason"] if stops else None),
        "provenance": {
            "published": terms.publication is not None,
            "publication": terms.publication and {key: terms.publication[key] for key in ("at", "where")},
            "callsBeforePublication": sum(not _was_published_for(study, call) for call in current),
            "termsSha256": terms.current.sha256,
            "logHead": terms.milestones[-1]["sha256"],
            "amendments": [_amendment(version.amendment) for version in terms.versions if version.amendment],
            "journalHead": journal.head,
            "labels": {key: study.labels[key] for key in ("engine", "ownLabels") if key in study.labels},
            "ledger": Ledger(budget_of(study.registration), calls).summary(),
            "gates": {
                name: _gate(study, journal, name, own, needed[name], made_again[name])
                for name, own in by_gate.items()
            },
            "excluded": [
                {"gate": key.gate, "item": key.item, "run": key.run, "reason": reason}
                for key, reason in excluded.items()
            ],
            "superseded": [
                {"gate": gate, "series": number, "calls": count}
                for (gate, number), count in superseded.items()
                if number != series.get(gate)
            ],
            "stops": stops,
            "tool": tool_identity(),
        },
    }
    return Results(study.registration, design, items, document, study)


def refuse_lost_calls(study: Study, journal: Chain) -> None:
    refuse_lost_tail(journal, study.terms.log.entries[-1]["journalHead"], layout.REGISTRATION_LOG)
    refuse_lost_tail(journal, scored_head(study.tree, "provenance", "journalHead"), RESULTS)


def _was_published_for(study: Study, call: Call) -> bool:
    return any(
        line["type"] == "published" and line["at"] == call.start["notBefore"]
        for line in study.terms.milestones
    )


def _stop(study: Study, journal: Chain, name: str, counted: list[Call], needed: int) -> Record | None:
    """Why the gate's run stands stopped, if it does."""
    if detail := HangStop(study.registration["gates"][name], counted).reason():
        return {"gate": name, "reason": HANG_STOP, "detail": detail}
    last = last_stop(journal, name)
    if last and last["reason"] == SPEND_CAP and len(counted) < needed:
        return {"gate": name, "reason": SPEND_CAP, "detail": last["detail"]}
    return None


def _gate(
    study: Study, journal: Chain, name: str, counted: list[Call], needed: int, made_again: int
) -> Record:
    last = last_stop(journal, name) or {}
    identities = identities_behind(counted, lambda call: call.start["identity"])
    return {
        "kind": study.design.gates[name].kind,
        "series": study.terms.series(name),
        "identities": identities,
        "standIn": any(identity.get("standIn") for identity in identities),
        "calls": len(counted),
        "expectedCalls": needed,
        **({"madeAgain": made_again} if made_again else {}),
        **(
            {"waiting": {"reason": last["detail"], "remedy": last["remedy"]}}
            if "remedy" in last and len(counted) < needed
            else {}
        ),
    }


def _amendment(amendment: Record) -> Record:
    changed = [
        f"{field}.{key}" if key else field
        for field, change in amendment["changes"].items()
        for key in (change if isinstance(change, dict) else [""])
    ]
    return {**{key: amendment[key] for key in ("id", "date", "reason")}, "changed": changed}
