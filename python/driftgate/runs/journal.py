"""The journal's lines, and the calls that they add up to.

A `start` line says what is about to answer. Each call is an `intent`, written before it is made,
then an `outcome`. An intent with no outcome is a call that was cut off: it abstains, and is never repeated.

In format 2 an outcome names its intent, so calls can overlap. In format 1 its intent is the line above.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from driftgate.errors import InputError, Mismatch
from driftgate.gates.gate import INTERRUPTED, Answer
from driftgate.records.chain import Chain, parse_chain, read_chain
from driftgate.records.documents import Record
from driftgate.records.money import dollars, spell
from driftgate.trees.folder import FolderTree
from driftgate.trees.tree import Tree

JOURNAL = "results/journal.jsonl"
FORMAT = 2

Mode = Literal["counted", "practice", "probe", "rerun"]


class CallKey(NamedTuple):
    gate: str
    item: str
    run: int = 1
    mode: Mode = "counted"
    series: int = 0
    """The number of the amendment that last changed the gate; 0 for the registration."""
    attempt: int = 1
    """Above 1 when the service turned the call away, and it is made again."""


@dataclass
class Call:
    key: CallKey
    start: Record
    """The `start` line in force."""
    intent: Record
    answer: Answer
    latency_ms: float | None = None
    intent_line: int = 0
    outcome_line: int | None = None
    """None while the call is in flight, and for good if it was cut off."""
    ended_at: str | None = None

    def end(self, outcome: Record, line: int) -> None:
        """Takes the answer from the call's outcome line."""
        self.answer, self.latency_ms, self.outcome_line = _answer_in(outcome), outcome["latencyMs"], line
        self.ended_at = outcome["at"]


def read_journal(folder: Tree) -> Chain:
    """The journal of a study or suite; empty if there is none. It is streamed wherever `folder` allows."""
    if (results := JOURNAL.partition("/")[0]) in folder.paths():
        # Otherwise the calls behind a link would read as none.
        raise InputError(f"{results}: is a symbolic link or a file, where a folder is expected")
    if JOURNAL not in folder.paths():
        return Chain()
    if folder.link_target(JOURNAL) is not None:
        raise InputError(f"{JOURNAL} is a symbolic link. A study holds only plain files.")
    if isinstance(folder, FolderTree):
        return read_chain("journal", lambda: Path(folder.root, JOURNAL).open("rb"), JOURNAL)
    if hasattr(folder, "open"):
        return read_chain("journal", partial(folder.open, JOURNAL), JOURNAL)
    return parse_chain("journal", folder.read(JOURNAL), JOURNAL)


def calls_in(journal: Chain) -> list[Call]:
    """Every call, in the order in which they started."""
    calls: list[Call] = []
    in_flight: dict[str, Call] = {}
    start = None
    for number, entry in enumerate(journal.entries, 1):
        match entry["type"]:
            case "start":
                # What was in flight died with its run, and cannot be answered later.
                start, in_flight = entry, {}
            case "intent":
                if start is None or start["gate"] != entry["gate"]:
                    raise Mismatch(f"{JOURNAL}: line {number} is a call to a gate that was not started")
                calls.append(call_of(start, entry, number))
                in_flight[entry["sha256"]] = calls[-1]
            case "outcome":
                call = in_flight.pop(entry.get("intent") or entry["prev"], None)
                if call is None:
                    raise Mismatch(f"{JOURNAL}: line {number} is an outcome with no intent above it")
                call.end(entry, number)
    return calls


def call_of(start: Record, intent: Record, line: int) -> Call:
    """The call that an intent line begins. It stands as cut off until it has an outcome."""
    fields = (intent["gate"], intent["item"], intent["run"], intent["mode"])
    key = CallKey(*fields, start["series"], intent.get("attempt", 1))
    return Call(key, start, intent, Answer(failure=INTERRUPTED), intent_line=line)


def counted_calls(calls: Iterable[Call]) -> list[Call]:
    """The calls on the corpus, with every attempt."""
    return [call for call in calls if call.key.mode == "counted"]


def last_stop(journal: Chain, gate: str) -> Record | None:
    """The gate's last line, if that is a `stop`."""
    last = next((entry for entry in reversed(journal.entries) if entry.get("gate") == gate), None)
    return last if last and last["type"] == "stop" else None


def identities_behind(calls: Iterable[Call], identity_of: Callable[[Call], Record]) -> list[Record]:
    """Each different thing that answered these calls, in order."""
    identities: list[Record] = []
    for call in {call.start["sha256"]: call for call in calls}.values():
        if (identity := identity_of(call)) not in identities:
            identities.append(identity)
    return identities


def outcome_fields(answer: Answer) -> Record:
    """What an outcome line keeps of an answer."""
    fields = {
        "p": answer.p,
        "decision": answer.decision,
        "failure": answer.failure,
        "costUsd": None if answer.cost_usd is None else spell(answer.cost_usd),
        "tokens": answer.tokens,
        "outputTokens": answer.output_tokens,
        "retryAfterSeconds": answer.retry_after,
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
        output_tokens=outcome.get("outputTokens"),
        retry_after=outcome.get("retryAfterSeconds"),
        server_date=outcome.get("dateHeader"),
        saw_change=outcome.get("sawChange"),
        conflicting=outcome.get("conflicting", False),
        evidence=outcome.get("evidence", {}),
    )
