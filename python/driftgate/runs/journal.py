"""The journal's lines, and the calls that they add up to.

A `start` line says what is about to answer. Each call is an `intent`, written before it is made,
then an `outcome`. An intent with no outcome is a call that was cut off: it abstains, and is never repeated.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from driftgate.errors import InputError, Mismatch
from driftgate.gates.gate import INTERRUPTED, Answer
from driftgate.records.chain import Chain, parse_chain
from driftgate.records.documents import Record
from driftgate.records.money import dollars, spell
from driftgate.trees.tree import Tree

JOURNAL = "results/journal.jsonl"

Mode = Literal["counted", "practice", "probe", "rerun"]


class CallKey(NamedTuple):
    gate: str
    item: str
    run: int = 1
    mode: Mode = "counted"
    series: int = 0
    """The number of the amendment that last changed the gate; 0 for the registration."""


@dataclass
class Call:
    key: CallKey
    start: Record
    """The `start` line in force."""
    intent: Record
    answer: Answer
    latency_ms: float | None = None


def read_journal(folder: Tree) -> Chain:
    if (results := JOURNAL.partition("/")[0]) in folder.paths():
        # Otherwise the calls behind a link would read as none.
        raise InputError(f"{results}: is a symbolic link or a file, where a folder is expected")
    return parse_chain("journal", folder.read(JOURNAL), JOURNAL) if JOURNAL in folder.paths() else Chain()


def calls_in(journal: Chain) -> list[Call]:
    calls: list[Call] = []
    start = None
    for number, entry in enumerate(journal.entries, 1):
        match entry["type"]:
            case "start":
                start = entry
            case "intent":
                if start is None or start["gate"] != entry["gate"]:
                    raise Mismatch(f"{JOURNAL}: line {number} is a call to a gate that was not started")
                key = CallKey(entry["gate"], entry["item"], entry["run"], entry["mode"], start["series"])
                calls.append(Call(key, start, entry, Answer(failure=INTERRUPTED)))
            case "outcome":
                if not calls or calls[-1].intent["sha256"] != entry["prev"]:
                    raise Mismatch(f"{JOURNAL}: line {number} is an outcome with no intent above it")
                calls[-1].answer = _answer_in(entry)
                calls[-1].latency_ms = entry["latencyMs"]
    return calls


def counted_calls(calls: Iterable[Call]) -> list[Call]:
    return [call for call in calls if call.key.mode == "counted"]


def identities_behind(calls: Iterable[Call], identity_of: Callable[[Call], Record]) -> list[Record]:
    """Each different thing that answered these calls, in order."""
    identities: list[Record] = []
    for call in {call.start["sha256"]: call for call in calls}.values():
        if (identity := identity_of(call)) not in identities:
            identities.append(identity)
    return identities


def outcome_fields(answer: Answer) -> Record:
    fields = {
        "p": answer.p,
        "decision": answer.decision,
        "failure": answer.failure,
        "costUsd": None if answer.cost_usd is None else spell(answer.cost_usd),
        "tokens": answer.tokens,
        "dateHeader": answer.server_date,
        "sawChange": answer.saw_change,
        "conflicting": answer.conflicting or None,
        "evidence": dict(answer.evidence) or None,
    }
    return {name: value for name, value in fields.items() if value is not None}


def _answer_in(outcome: Record) -> Answer:
    return Answer(
        p=outcome.get("p"),
        decision=outcome.get("decision"),
        failure=outcome.get("failure"),
        cost_usd=dollars(outcome["costUsd"]) if "costUsd" in outcome else None,
        tokens=outcome.get("tokens"),
        server_date=outcome.get("dateHeader"),
        saw_change=outcome.get("sawChange"),
        conflicting=outcome.get("conflicting", False),
        evidence=outcome.get("evidence", {}),
    )
