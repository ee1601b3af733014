"""Asks a time-stamping authority for tokens on what a study has so far."""

from collections.abc import Iterator
from pathlib import Path

from driftgate.errors import InputError
from driftgate.records.atomic import write_atomically
from driftgate.records.rfc3161 import Query, Stamp
from driftgate.runs.lock import locked
from driftgate.study.folder import Study
from driftgate.study.results.compute import refuse_lost_calls
from driftgate.study.timestamps import FOLDER, Subject, journal_subject, terms_subjects
from driftgate.study.web import fetch, shown_address


def stamp_study(path: Path, url: str) -> Iterator[tuple[Subject, Stamp]]:
    """Stores a token for each record that has none. A token is never replaced: the first time stands."""
    authority = shown_address(url, "--timestamp")
    Study.open(path).verify()
    with locked(path):
        study = Study.open(path)
        if FOLDER.rstrip("/") in study.tree.paths():
            raise InputError(f"{path / FOLDER}: is a symbolic link or a file, where a folder is expected")
        refuse_lost_calls(study, study.journal)
        subjects = list(terms_subjects(study))
        if study.journal.head:
            subjects.append(journal_subject(study.journal.head, len(study.journal.entries)))
        for subject in subjects:
            if subject.token in study.tree.paths():
                continue
            query = Query(subject.message)
            reply = fetch(url, authority, query.body, "application/timestamp-query")
            stamp = query.read_reply(reply, authority)
            write_atomically(path / subject.token, reply)
            yield subject, stamp
