"""Times that someone else vouches for: RFC 3161 tokens on a study's terms and on its journal's head."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from driftgate.runs.journal import JOURNAL
from driftgate.study.folder import Study

FOLDER = "timestamps/"
TOKEN = re.compile(rf"{FOLDER}(preregistration|amendment-\d+|journal-[0-9a-f]{{64}})\.tsr")


class Subject(NamedTuple):
    """What a token is about."""

    token: str
    """The token's path in the study."""
    message: bytes
    name: str


def terms_subjects(study: Study) -> Iterator[Subject]:
    """The registration and each amendment. The message is the file itself."""
    for version in study.terms.versions:
        yield Subject(f"{FOLDER}{Path(version.file).stem}.tsr", study.tree.read(version.file), version.file)


def journal_subject(head: str, line: int) -> Subject:
    """The journal up to one line. The message is that line's hash, as 64 characters."""
    return Subject(f"{FOLDER}journal-{head}.tsr", head.encode(), f"{JOURNAL}, up to line {line},")
