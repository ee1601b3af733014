"""Holds a study's calls to its terms, and to the evidence kept with them."""

from collections.abc import Iterator, Sequence

from driftgate.gates.gate import Answer
from driftgate.records.documents import Record
from driftgate.runs.journal import JOURNAL, Call, calls_in
from driftgate.runs.verify import lost_tail
from driftgate.scoring.design import gate_kind
from driftgate.study.amend import forbidden_changes
from driftgate.study.folder import Study
from driftgate.study.layout import REGISTRATION_LOG


def calls_out_of_terms(study: Study) -> Iterator[str]:
    """Each line of the registration log names the journal's head, so the order needs no clock."""
    terms, journal = study.terms, study.journal
    takes_effect: dict[str | None, Record] = {}
    for milestone in terms.milestones:
        takes_effect[milestone["journalHead"]] = milestone
        if problem := lost_tail(journal, milestone["journalHead"], REGISTRATION_LOG):
            yield problem
    in_force: Record = {}
    for number, entry in enumerate(journal.entries, 1):
        in_force = takes_effect.get(entry["prev"], in_force)
        if entry["type"] != "start":
            continue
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
        counted = [call for call in earlier if call.key.mode == "counted"]
        for problem in forbidden_changes(parent.registration, version.registration, counted):
            yield f"{version.file}: {problem}"


def answers_against_evidence(study: Study, calls: Sequence[Call]) -> Iterator[str]:
    registrations = {version.sha256: version.registration for version in study.terms.versions}
    items = {entry["id"] for entry in study.corpus.entries} if calls else set()
    for call in calls:
        key, answer = call.key, call.answer
        if key.mode != "counted":
            continue
        where = f"{JOURNAL}: {key.gate} on {key.item}, run {key.run}"
        registration = registrations[call.start["termsSha256"]]
        kind = gate_kind(key.gate, registration["gates"][key.gate])
        if key.item not in items:
            yield f"{where}: the corpus has no such item"
        elif answer.failure:
            continue
        elif kind == "systemone" and not _reply_gives(answer, key.gate, registration):
            yield f"{where}: the reply does not give the recorded answer and cost"
        elif kind == "reviewer" and not _review_gives(answer, registration):
            yield f"{where}: the review does not give the recorded verdict"


def _reply_gives(answer: Answer, gate: str, registration: Record) -> bool:
    from driftgate.decisions.client import Exchange, parse_reply
    from driftgate.gates.typed import ReplyReader

    reader = ReplyReader(registration["gates"][gate], registration.get("cost", {}).get(gate, {}))
    again = reader.answer(Exchange({}, document=parse_reply(str(answer.evidence.get("reply")))))
    return (again.p, again.cost_usd, again.failure) == (answer.p, answer.cost_usd, None)


def _review_gives(answer: Answer, registration: Record) -> bool:
    from driftgate.gates.reviewer.verdict import read_verdict

    verdict = read_verdict(
        str(answer.evidence.get("result")), registration["decisionRules"].get("verdictPattern")
    )
    return verdict.decision == answer.decision
