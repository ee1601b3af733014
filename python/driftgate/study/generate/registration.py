"""The draft registration of a new study: the bundled protocol, fitted to the gates that are wanted."""

from collections.abc import Mapping

from driftgate.gates.baselines import BUILTINS
from driftgate.gates.kinds import CONCURRENCY, kind_of
from driftgate.records.documents import Record, read_record
from driftgate.records.money import PRICE, listed_cost
from driftgate.study.copy import bundled_study
from driftgate.study.layout import REGISTRATION
from driftgate.study.registration.choices import HOSTED_CONCURRENCY, RunChoices, is_on_loopback
from driftgate.study.running.attempts import MAX_ATTEMPTS

PROTOCOL = "jev-gate"
LINTER = "derived-lint"

_UNCHANGED = ("stateConstruction", "populations", "statistics", "claimRule", "thresholdRule", "clock")
_OF_NINA = ("release", "integrity")
_NAMES = {"jev": "Jev", "laya": "Laya", "reviewer": "the reviewer", LINTER: "a diff-only linter"}
_AT_TYPESAFE = {"provider": "TypeSafe", "endpoint": "https://api.typesafe.ai/v1/systemone"}
_TYPESAFE_PRICE = {
    PRICE: 0.042,
    "basis": "Listed price: TypeSafe's for Jev 1.13, times the input tokens in each reply. Not an invoice.",
}
_LOOPBACK_PRICE = {PRICE: 0, "basis": "A server on this machine. Hardware and power are not counted."}
_ATTEMPTS = 5
_FAILURES = (
    "A call that the service turns away unanswered is made again, as often as retryProtocol says, each time "
    "on the record. Any other failed call abstains, stays on record with its reason, and is not made again."
)


def draft_registration(
    gates: Mapping[str, Record | None],
    reviewer: str,
    choices: RunChoices,
    description: str,
    truth: Record,
    limits: list[str],
) -> Record:
    """`gates` holds each gate's settings, or None for one of the protocol's own."""
    protocol = read_record("preregistration", bundled_study(PROTOCOL) / REGISTRATION)
    chosen = _gates(protocol, gates, reviewer)
    presets = [name for name in chosen if gates[name] is None]
    listed = protocol["cost"] | {"jev": _TYPESAFE_PRICE}
    cost = {name: listed[name] for name in (*presets, "comparison")}
    cost |= {name: _LOOPBACK_PRICE for name, settings in chosen.items() if is_on_loopback(settings)}

    subject, *others = [*chosen, LINTER]
    criteria = _rates(protocol, subject)
    if subject != LINTER:
        criteria += [
            _about(each, subject) for each in protocol["criteria"] if each["id"] == "jev-vs-best-baseline"
        ]
    cascade, cascade_criteria = _cascade(protocol, chosen, {**cost, **choices.prices})
    cap = protocol["spendCap"]
    least = {name: usd for name, usd in cap.get("leastCallUsd", {}).items() if name in presets}
    name = _NAMES.get(subject, subject)
    draft = {
        "schemaVersion": 1,
        "kind": "preregistration",
        "experiment": {"id": "own-study", "title": f"Can {name} gate this repository?", "status": "draft"},
        "question": f"Can {name} tell which changes break this repository's rules?",
        "corpus": {"description": description},
        "groundTruth": {"engine": "driftgate's native engine", "extractor": "scanner", "judges": "edges"}
        | truth,
        "gates": chosen,
        "baselines": [{"id": LINTER, "builtin": LINTER, "description": f"{BUILTINS[LINTER]}."}],
        "bestBaseline": {"rule": protocol["bestBaseline"]["rule"]},
        "criteria": criteria + cascade_criteria,
        "reportedCriteria": [each for other in others for each in _rates(protocol, other)],
        **cascade,
        "decisionRules": protocol["decisionRules"] | {"failures": _FAILURES},
        **{key: protocol[key] for key in _UNCHANGED},
        "retryProtocol": protocol["retryProtocol"] | {MAX_ATTEMPTS: _ATTEMPTS},
        "cost": cost,
        "spendCap": cap | {"leastCallUsd": least},
        "attribution": {
            "protocol": "The thresholds, the question and the reviewer's prompt are from EXP 005 by "
            "Odin Labs (odin-labs-ai/odin-rnd, Apache-2.0)."
        },
        "limits": limits,
    }
    return choices.applied_to(draft)


def _gates(protocol: Record, wanted: Mapping[str, Record | None], reviewer: str) -> dict[str, Record]:
    """The gate under test comes first: one that gives a probability, if there is any."""
    presets = dict(protocol["gates"])
    presets["jev"] |= _AT_TYPESAFE
    # Three runs of every item would spend the cap on 150 items.
    presets["reviewer"] = {
        key: each for key, each in presets["reviewer"].items() if reviewer == "nina" or key not in _OF_NINA
    } | {"tool": reviewer, "k": 1}
    gates = {name: settings or presets[name] for name, settings in wanted.items()}
    kinds = {name: kind_of(name, settings) for name, settings in gates.items()}
    ordered = {}
    for name in sorted(gates, key=lambda name: (kinds[name].reviews, kinds[name].local)):
        is_hosted = not (kinds[name].local or is_on_loopback(gates[name]))
        ordered[name] = gates[name] | ({CONCURRENCY: HOSTED_CONCURRENCY} if is_hosted else {})
    return ordered


def _cascade(protocol: Record, gates: Record, cost: Record) -> tuple[Record, list[Record]]:
    """The protocol's cascade and its criteria, if the gates hold both of its stages."""
    kinds = {name: kind_of(name, settings) for name, settings in gates.items()}
    fast = next((name for name, kind in kinds.items() if kind.typed and not kind.local), None)
    slow = next((name for name, kind in kinds.items() if kind.reviews), None)
    if not (fast and slow):
        return {}, []
    # Nothing costs less than half of nothing.
    is_free = listed_cost(cost.get(slow, {}), 1, 1) == 0
    criteria = [
        each | {"comparedWith": slow}
        for each in protocol["criteria"]
        if each["gate"] == "cascade" and not (is_free and each["kind"] == "point-ratio")
    ]
    return {
        "cascade": protocol["cascade"] | {"fastGate": fast, "escalateTo": slow},
        "baselineValidity": protocol["baselineValidity"] | {"gate": slow},
    }, criteria


def _rates(protocol: Record, gate: str) -> list[Record]:
    return [_about(each, gate) for each in protocol["criteria"] if each["kind"] == "single-rate"]


def _about(criterion: Record, gate: str) -> Record:
    """One of Jev's criteria, for another gate."""
    name = _NAMES.get(gate, "").capitalize() or gate
    statement = criterion["statement"].replace("Jev", name)
    return criterion | {"id": criterion["id"].replace("jev", gate), "gate": gate, "statement": statement}
