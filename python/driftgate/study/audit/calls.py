"""Holds a study's calls to its terms, and to the evidence kept with them."""

from collections.abc import Iterator, Sequence

from driftgate.gates.gate import Change
from driftgate.gates.kinds import kind_of, own_settings
from driftgate.records.documents import Record
from driftgate.runs.journal import JOURNAL, Call, calls_in, counted_calls
from driftgate.runs.verify import lost_tail
from driftgate.study.folder import Study
from driftgate.study.layout import REGISTRATION_LOG
from driftgate.study.registration.amend import forbidden_changes
from driftgate.study.registration.document import context_of
from driftgate.study.running.attempts import unregistered_attempts
from driftgate.study.running.practice import practice_items
from driftgate.study.running.stopping import calls_out_of_order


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
    calls = calls_in(journal)
    yield from unregistered_attempts(terms, calls)
    yield from calls_out_of_order(study, calls)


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
        "practice": practice_items(corpus),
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
    name = call.key.gate
    settings = registration["gates"][name]
    kind = kind_of(name, settings)
    if call.key.mode == "counted" and call.key.run > settings.get("k", 1):
        return "the registration has no such run"
    if kind.paid and not call.intent["paid"]:
        return "a paid call was kept off the ledger"
    if kind.flaw is None or call.latency_ms is None:
        return None
    return kind.flaw(own_settings(settings), context_of(registration, name), change, call.answer)
