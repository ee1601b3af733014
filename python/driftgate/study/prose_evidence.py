"""What a study shows of each prose rule, from the readings that its cascade gates recorded."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from driftgate.gates.cascade.record import kept_readings, policies_of
from driftgate.gates.cascade.rulings import Policy, Reading, rule_on
from driftgate.gates.cascade.settings import REVIEWER, RULES
from driftgate.records.documents import Record
from driftgate.runs.journal import calls_in
from driftgate.scoring.metrics import Figures
from driftgate.scoring.rule_evidence import Action, Limits, Trial, assess
from driftgate.scoring.table import NOT_RUN, Decision, Item
from driftgate.study.folder import Study
from driftgate.study.results.compute import Results
from driftgate.study.results.items import EXCLUDED, current_calls


@dataclass(frozen=True)
class RuleEvidence:
    rule: str
    text: str
    gate: str
    missed: Figures
    false_rejects: Figures
    action: Action
    reason: str
    threshold: float | None
    """None where the cascade's own thresholds hold."""
    labelled_by: str
    missed_ids: list[str]
    false_reject_ids: list[str]


def deployed_gates(registration: Record) -> list[str]:
    """The gates that ask about prose rules as `check` does."""
    return [
        name
        for name, each in registration["gates"].items()
        if each.get("kind") == "cascade" and RULES in each
    ]


def prose_evidence(results: Results) -> list[RuleEvidence]:
    """For each such gate, each of its rules. Empty for any other study."""
    study = results.study
    gates = deployed_gates(results.registration)
    return [each for gate in gates if study for each in _of_gate(results, study, gate)]


def _of_gate(results: Results, study: Study, gate: str) -> Iterator[RuleEvidence]:
    registration, design = results.registration, results.design
    settings = registration["gates"][gate]
    journal = study.journal.up_to(results.document["provenance"]["journalHead"]) or study.journal
    calls = (
        each for each in current_calls(study, calls_in(journal)) if (each.key.gate, each.key.run) == (gate, 1)
    )
    readings = {each.key.item: kept_readings(each.answer) for each in calls}
    entries = {each["id"]: each for each in study.corpus.entries}
    limits = Limits(
        _limit(registration, gate, "missedDrift"), _limit(registration, gate, "falseReject"), design.z
    )
    policies = policies_of(settings, registration["decisionRules"])
    for table in settings[RULES]:
        rule, policy = table["id"], policies[table["id"]]
        trials = [
            trial
            for item in results.counted_items
            if item.label and item.calls[gate][0].failure not in (NOT_RUN, EXCLUDED)
            for trial in _trial(
                rule, policy, item, entries[item.id], readings[item.id], item.calls[gate][0].failure
            )
        ]
        found = assess(trials, limits, None if REVIEWER in settings else policy.threshold)
        yield RuleEvidence(
            rule=rule,
            text=table["text"],
            gate=gate,
            missed=found.missed,
            false_rejects=found.false_rejects,
            action=found.action,
            reason=found.reason,
            threshold=found.threshold,
            labelled_by=registration["groundTruth"].get("labelledBy", ""),
            missed_ids=sorted(each.item for each in found.wrong if each.is_red),
            false_reject_ids=sorted(each.item for each in found.wrong if not each.is_red),
        )


def _trial(
    rule: str, policy: Policy, item: Item, entry: Record, readings: Sequence[Reading], failure: str | None
) -> Iterator[Trial]:
    """An example is judged by the findings in its own file, and tells nothing of another rule."""
    own = [each for each in readings if each.rule == rule]
    planted: Mapping[str, str] | None = entry.get("planted")
    if planted:
        own, counts = [each for each in own if planted["path"] in each.paths], planted["rule"] == rule
    else:
        counts = rule in entry.get("targets", ()) if item.label == "RED" else bool(own)
    if counts:
        # A call that was cut off leaves no readings, which must not pass for nothing to judge.
        is_lost = bool(failure) and not any(each.failure for each in readings) and not own
        yield Trial(
            item.id,
            item.label == "RED",
            "commit" not in entry or bool(planted),
            partial(_decide, own, policy, is_lost),
        )


def _decide(
    readings: Sequence[Reading], policy: Policy, is_lost: bool, threshold: float | None
) -> Decision | None:
    return None if is_lost else rule_on(readings, policy.with_threshold(threshold)).decision


def _limit(registration: Record, gate: str, metric: str) -> float:
    """The registered limit of a rate: the gate's own, or else the first. With none, no rule can block."""
    criteria = [*registration["criteria"], *registration.get("reportedCriteria", ())]
    rates = [each for each in criteria if (each["kind"], each["metric"]) == ("single-rate", metric)]
    limit: float = min(rates, key=lambda each: each["gate"] != gate, default={"threshold": 0})["threshold"]
    return limit
