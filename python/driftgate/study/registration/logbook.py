"""Appends to registration-log.jsonl."""

from contextlib import closing
from typing import Any

from driftgate.records.chain import ChainFile
from driftgate.records.documents import Record
from driftgate.runs.clock import stamp
from driftgate.study.folder import Study
from driftgate.study.layout import REGISTRATION_LOG


def log_event(study: Study, kind: str, terms_sha256: str, **details: Any) -> Record:
    """The journal's head goes on each line, so that hashes, not clocks, say which calls came before it."""
    line = {"schemaVersion": 1, "type": kind, "at": stamp(), "termsSha256": terms_sha256}
    with closing(ChainFile("registration-log", study.path / REGISTRATION_LOG)) as log:
        return log.append({**line, "journalHead": study.journal.head, **details})
