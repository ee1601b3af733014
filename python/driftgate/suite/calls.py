"""What the journal's calls mean in a suite, and what makes one unfit to count."""

import json
from collections.abc import Iterator, Sequence

from driftgate.decisions.model import ERROR_IN_REPLY
from driftgate.gates.endpoint import kept_exchange
from driftgate.records.documents import Record
from driftgate.runs.journal import JOURNAL, Call, CallKey
from driftgate.suite.askers import answer_in, model_of
from driftgate.suite.cases import Case, quoted
from driftgate.suite.folder import Freeze, Suite, has_endpoint
from driftgate.suite.layout import FREEZE

RERUN_REASON = "rerunReason"
"""Kept beside the identity in the `start` line, so that it is on record before the rerun is made."""

# The audit holds kept requests to this case, so it never changes.
PRACTICE = Case(
    id="(practice)",
    domain="",
    state="The lamp is on.",
    questions={"on": {"type": "noul", "instructions": "The lamp is on."}},
    expected={"on": True},
    rationale="Asked first and after a failure, to see whether the service answers. It is never scored.",
    tags=(),
)


def call_key(configuration: str, case: str, run: int) -> CallKey:
    """Only the first run of a case counts. Any later one is a rerun."""
    return CallKey(configuration, case, run, "counted" if run == 1 else "rerun")


def identity_of(call: Call) -> Record:
    return {name: value for name, value in call.start["identity"].items() if name != RERUN_REASON}


def unfit_calls(suite: Suite, freeze: Freeze, calls: Sequence[Call]) -> Iterator[str]:
    cases = {case.id: case for case in suite.cases}
    latest: dict[tuple[str, str], Call] = {}
    for call in calls:
        key = call.key
        earlier = latest.get((key.gate, key.item))
        if key.mode != "practice":
            latest[key.gate, key.item] = call
        if call.start["termsSha256"] != freeze.sha256:
            problem = f"was made under another {FREEZE}"
        elif key.mode == "practice" and key.gate in suite.configurations:
            if _was_sent(call, suite, PRACTICE):
                continue
            problem = "is marked as practice, but did not send the practice case"
        elif key.gate not in suite.configurations or key.item not in cases:
            problem = "is not part of the suite"
        elif key != call_key(key.gate, key.item, earlier.key.run + 1 if earlier else 1):
            problem = "is repeated, or is a rerun that is not marked as the next one"
        elif earlier and not (earlier.answer.failure and call.start["identity"].get(RERUN_REASON)):
            problem = "is a rerun that lacks a failed call before it, or a reason"
        elif not _was_sent(call, suite, cases[key.item]):
            problem = "did not send the frozen state and questions, in their order"
        else:
            continue
        yield f"{_named(call)} {problem}"


def costs_against_replies(suite: Suite, calls: Sequence[Call]) -> Iterator[str]:
    """Replaying the ledger proves nothing if a cost could be lowered, or a call kept off it."""
    cases = {case.id: case for case in suite.cases}
    for call in calls:
        settings = suite.configurations.get(call.key.gate)
        if not (settings and has_endpoint(settings)):
            continue
        again = answer_in(settings, cases.get(call.key.item, PRACTICE), kept_exchange(call.answer))
        if not call.intent["paid"]:
            yield f"{_named(call)} was kept off the ledger"
        elif again.cost_usd != call.answer.cost_usd:
            yield f"{_named(call)} has a cost that its reply does not give"
        elif again.failure == ERROR_IN_REPLY and call.start["schemaVersion"] == 1:
            continue  # Format 1 took it for a reply that leaves every question out.
        elif bool(again.failure) != bool(call.answer.failure):
            yield f"{_named(call)} is recorded as {call.answer.failure or 'answered'}, against its reply"


def _named(call: Call) -> str:
    return f"{JOURNAL}: the call to {quoted(call.key.gate)} for case {quoted(call.key.item)}"


def _was_sent(call: Call, suite: Suite, case: Case) -> bool:
    sent = call.answer.evidence.get("request")
    if not isinstance(sent, dict):
        # A call that was cut off left no envelope.
        return sent is None and call.answer.failure is not None
    frozen = model_of(suite.configurations[call.key.gate]).request(case.state, case.questions)
    # As text, because equal dicts may differ in order. Laya is asked by the name that its hashes give it.
    return all(
        json.dumps(sent.get(field)) == json.dumps(frozen[field]) for field in frozen.keys() - {"model"}
    )
