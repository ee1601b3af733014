"""The draft registration of a new study: the bundled protocol, cut down to the gates that are wanted."""

from collections.abc import Collection

from driftgate.gates.baselines import BUILTINS
from driftgate.records.documents import Record, read_record
from driftgate.study.copy import bundled_study
from driftgate.study.layout import REGISTRATION

PROTOCOL = "jev-gate"
LINTER = "derived-lint"

_UNCHANGED = (
    "stateConstruction",
    "decisionRules",
    "populations",
    "statistics",
    "claimRule",
    "thresholdRule",
    "retryProtocol",
    "clock",
)
_OF_NINA = ("release", "integrity")
_NAMES = {"jev": "Jev", "laya": "Laya", "reviewer": "the reviewer", LINTER: "a diff-only linter"}


def draft_registration(
    gates: Collection[str], reviewer: str, description: str, truth: Record, limits: list[str]
) -> Record:
    protocol = read_record("preregistration", bundled_study(PROTOCOL) / REGISTRATION)
    chosen = {name: settings for name, settings in protocol["gates"].items() if name in gates}
    if "reviewer" in chosen:
        # Three runs of every item would spend the cap on 150 items.
        chosen["reviewer"] |= {"tool": reviewer, "k": 1}
        if reviewer != "nina":
            chosen["reviewer"] = {
                key: each for key, each in chosen["reviewer"].items() if key not in _OF_NINA
            }
    subject, *others = [*chosen, LINTER]
    has_cascade = {"jev", "reviewer"} <= chosen.keys()
    criteria = _rates(protocol, subject)
    if subject != LINTER:
        criteria += [
            _about(each, subject) for each in protocol["criteria"] if each["id"] == "jev-vs-best-baseline"
        ]
    if has_cascade:
        criteria += [each for each in protocol["criteria"] if each["gate"] == "cascade"]
    cap = protocol["spendCap"]
    least = {name: usd for name, usd in cap.get("leastCallUsd", {}).items() if name in chosen}
    return {
        "schemaVersion": 1,
        "kind": "preregistration",
        "experiment": {
            "id": "own-study",
            "title": f"Can {_NAMES[subject]} gate this repository?",
            "status": "draft",
        },
        "question": f"Can {_NAMES[subject]} tell which changes break this repository's rules?",
        "corpus": {"description": description},
        "groundTruth": {"engine": "driftgate's native engine", "extractor": "scanner", "judges": "added"}
        | truth,
        "gates": chosen,
        "baselines": [{"id": LINTER, "builtin": LINTER, "description": f"{BUILTINS[LINTER]}."}],
        "bestBaseline": {"rule": protocol["bestBaseline"]["rule"]},
        "criteria": criteria,
        "reportedCriteria": [each for name in others for each in _rates(protocol, name)],
        **{key: protocol[key] for key in ("cascade", "baselineValidity") if has_cascade},
        **{key: protocol[key] for key in _UNCHANGED},
        "cost": {name: each for name, each in protocol["cost"].items() if name in (*chosen, "comparison")},
        "spendCap": cap | {"leastCallUsd": least},
        "attribution": {
            "protocol": "The thresholds, the question and the reviewer's prompt are from EXP 005 by "
            "Odin Labs (odin-labs-ai/odin-rnd, Apache-2.0)."
        },
        "limits": limits,
    }


def _rates(protocol: Record, gate: str) -> list[Record]:
    return [_about(each, gate) for each in protocol["criteria"] if each["kind"] == "single-rate"]


def _about(criterion: Record, gate: str) -> Record:
    """One of Jev's criteria, for another gate."""
    name = _NAMES[gate]
    statement = criterion["statement"].replace("Jev", name[0].upper() + name[1:])
    return criterion | {"id": criterion["id"].replace("jev", gate), "gate": gate, "statement": statement}
