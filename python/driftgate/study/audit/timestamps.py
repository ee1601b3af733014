"""Verifies a study's time-stamp tokens offline, and says what they prove."""

from collections.abc import Callable

from driftgate.runs import clock
from driftgate.runs.findings import Findings
from driftgate.runs.journal import calls_in, counted_calls
from driftgate.study.folder import Study
from driftgate.study.timestamps import TOKEN, journal_subject, terms_subjects

VerifyToken = Callable[[bytes, bytes, str], tuple[str, str]]
"""From a token, its message and its path to its time and signer, under the auditor's roots."""

CANNOT_PROVE = (
    "That the calls came after the terms, or that the authority's clock and key were sound. "
    "A token shows only that something existed by its time, and revocation is not checked."
)


def audit_timestamps(study: Study, findings: Findings, verify: VerifyToken | None) -> None:
    """Without `verify`, a token is held only to the record that its name points to."""
    tokens = set(filter(TOKEN.fullmatch, study.tree.paths()))
    terms = list(terms_subjects(study))
    lines = enumerate(study.journal.entries if tokens else (), 1)
    subjects = [*terms, *(journal_subject(entry["sha256"], number) for number, entry in lines)]
    stamped = [subject for subject in subjects if subject.token in tokens]
    findings.mismatches += [
        f"{token}: is for a record that the study does not hold: it was removed or rewritten"
        for token in sorted(tokens - {subject.token for subject in stamped})
    ]
    if verify is None:
        if stamped:
            findings.notes.append(f"{len(stamped)} time stamp(s) were not verified. Give --timestamp-root.")
        return
    times = {}
    for subject in stamped:
        with findings.catching():
            time, signer = verify(study.tree.read(subject.token), subject.message, subject.token)
            times[subject.token] = clock.parse_stamp(time)
            findings.proved.append(f"{subject.name} existed by {time}, as signed by {signer}.")
    if times:
        findings.cannot_prove.append(CANNOT_PROVE)
    findings.notes += [f"{each.name} has no time stamp." for each in terms if each.token not in tokens]
    head = study.journal.head
    if head and journal_subject(head, len(study.journal.entries)).token not in tokens:
        findings.notes.append("The journal's last line has no time stamp.")
    calls = counted_calls(calls_in(study.journal))
    for version, subject in zip(study.terms.versions, terms, strict=True):
        if subject.token not in times:
            continue
        starts = (call.intent["at"] for call in calls if call.start["termsSha256"] == version.sha256)
        if early := sum(clock.parse_stamp(start) < times[subject.token] for start in starts):
            findings.notes.append(f"{early} counted call(s) under {version.file} came before its time stamp.")
