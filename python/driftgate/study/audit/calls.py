"""Holds a study's calls to its terms, and to the evidence kept with them."""

from collections.abc import Iterator, Sequence

from driftgate.gates.gate import Answer, Change
from driftgate.gates.typed import ReplyReader, kept_exchange, request_body
from driftgate.records.documents import Record
from driftgate.runs.journal import JOURNAL, Call, calls_in, counted_calls
from driftgate.runs.verify import lost_tail
from driftgate.scoring.design import gate_kind, runs_per_item
from driftgate.study.folder import Study
from driftgate.study.layout import REGISTRATION_LOG
from driftgate.study.registration.amend import forbidden_changes

_FROM_THE_REPLY = ("p", "decision", "failure", "cost_usd", "tokens")


def calls_out_of_terms(study: Study) -> Iterator[str]:
    """Each line of the registration log names the journal's head, so the order needs no clock."""
    terms, journal = study.terms, study.journal
    takes_effect: dict[str | None, Record] = {}
    for milestone in terms.milestones:
        takes_effect[milestone["journalHead"]] = milestone
        if problem := lost_tail(journal, milestone["journalHead"], REGISTRATION_LOG):
            yield problem
    in_force: Record = {}
    started_under = in_force
    for number, entry in enumerate(journal.entries, 1):
        in_force = takes_effect.get(entry["prev"], in_force)
        if entry["type"] == "intent" and started_under is not in_force:
            yield f"{JOURNAL}: line {number} calls {entry['gate']} under terms that were no longer in force"
        if entry["type"] != "start":
            continue
        started_under = in_force
        version = terms.version(in_force.get("termsSha256", ""))
        if (
            version is None
            or entry["gate"] not in version.registration["gates"]
            or (entry["termsSha256"], entry["notBefore"]) != (version.sha256, in_force["at"])
            or entry["series"] != terms.series(entry["gate"], version)
        ):
            yield f"{JOURNAL}: line {number} starts {entry['gate']} under terms that were not in force"


def forbidden_amendments(study: Study) -> Iterator[str]:
    terms = study.terms
    lines = (line for line in terms.milestones if line["type"] == "amended")
    for parent, version, line in zip(terms.versions, terms.versions[1:], lines, strict=False):
        earlier = calls_in(study.journal.up_to(line["journalHead"]) or study.journal)
        for problem in forbidden_changes(parent.registration, version.registration, counted_calls(earlier)):
            yield f"{version.file}: {problem}"


def answers_against_evidence(study: Study, calls: Sequence[Call]) -> Iterator[str]:
    registrations = {version.sha256: version.registration for version in study.terms.versions}
    corpus = study.corpus
    shown = {
        "counted": {entry["id"]: corpus.change(entry["id"]) for entry in corpus.entries} if calls else {},
        "practice": corpus.practice(),
    }
    for call in calls:
        key = call.key
        if key.mode == "probe":
            continue
        change = shown.get(key.mode, {}).get(key.item)
        registration = registrations[call.start["termsSha256"]]
        if problem := _flaw(call, change, registration) if change else "the study has no such item":
            yield f"{JOURNAL}: {key.gate} on {key.item}, run {key.run}: {problem}"


def _flaw(call: Call, change: Change, registration: Record) -> str | None:
    settings = registration["gates"][call.key.gate]
    kind = gate_kind(call.key.gate, settings)
    if call.key.mode == "counted" and call.key.run > runs_per_item(settings):
        return "the registration has no such run"
    if kind in ("systemone", "reviewer") and not call.intent["paid"]:
        return "a paid call was kept off the ledger"
    if kind == "systemone" and call.latency_ms is not None:
        return _flaw_in_exchange(call, change, registration)
    if kind == "reviewer" and not call.answer.failure and not _review_gives(call.answer, registration):
        return "the review does not give the recorded verdict"
    return None


def _flaw_in_exchange(call: Call, change: Change, registration: Record) -> str | None:
    """A failure is held to its reply too, or an unwelcome answer could be passed off as one."""
    gate, answer = call.key.gate, call.answer
    settings = registration["gates"][gate]
    if answer.evidence.get("request") != request_body(settings["model"], change):
        return "the request that was kept is not this item's"
    again = ReplyReader(settings, registration.get("cost", {}).get(gate, {})).answer(kept_exchange(answer))
    if any(getattr(again, name) != getattr(answer, name) for name in _FROM_THE_REPLY):
        return "the reply does not give the recorded answer and cost"
    return None


def _review_gives(answer: Answer, registration: Record) -> bool:
    from driftgate.gates.reviewer.verdict import read_verdict

    verdict = read_verdict(
        str(answer.evidence.get("result")), registration["decisionRules"].get("verdictPattern")
    )
    return verdict.decision == answer.decision
