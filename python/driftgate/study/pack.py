"""Packs a study or a suite for an auditor, and opens what was packed."""

import hashlib
import io
from collections.abc import Iterator, Set
from pathlib import Path
from typing import IO

from driftgate.errors import InputError
from driftgate.records.archive import Archive, read_archive, write_archive
from driftgate.records.atomic import replacing
from driftgate.records.pins import broken_pins, dump_pin_list, parse_pin_list
from driftgate.records.secret_signs import holds_secrets
from driftgate.records.secrets import WITHHELD
from driftgate.runs.journal import JOURNAL, read_journal
from driftgate.runs.results import RESULTS, is_worded
from driftgate.study import layout
from driftgate.study.files import StudyFiles
from driftgate.study.registration.pinning import corpus_files, pinned_by_registration
from driftgate.study.timestamps import TOKEN
from driftgate.suite.layout import RECORDS as SUITE_RECORDS
from driftgate.suite.layout import REPORTS as SUITE_REPORTS
from driftgate.trees.paths import Listing
from driftgate.trees.tree import Tree

CHECKSUMS = "SHA256SUMS"
# Fixed, so that the bytes do not depend on what the folder was called.
_FOLDER = "study/"
_RECORDS = {
    "README.md",
    layout.REGISTRATION,
    layout.REGISTRATION_LOG,
    JOURNAL,
    RESULTS,
    *layout.REPORTS,
    *SUITE_RECORDS,
}
_WORDED_REPORTS = set(filter(is_worded, (*layout.REPORTS, *SUITE_REPORTS)))


class PackedTree(Listing):
    """The folder in an archive."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._paths = frozenset(name.removeprefix(_FOLDER) for name in archive)

    def paths(self) -> Set[str]:
        return self._paths

    def open(self, path: str) -> IO[bytes]:
        if path not in self._paths:
            raise FileNotFoundError(f"{path}: missing")
        return self._archive.open(_FOLDER + path)

    def read(self, path: str) -> bytes:
        with self.open(path) as file:
            return file.read()

    def link_target(self, path: str) -> str | None:
        return None


def pack(tree: Tree, output: Path) -> None:
    """Writes the archive of the records that every later release can confirm.

    Anything else stays behind: a .env file, and also the reports in prose, whose wording changes.
    """
    files = StudyFiles(tree)
    paths = _records(files) - _WORDED_REPORTS
    _refuse_secrets(files, paths)
    checksums = dump_pin_list({path: _digest(files, path) for path in paths})

    def open_file(name: str) -> IO[bytes]:
        path = name.removeprefix(_FOLDER)
        return io.BytesIO(checksums) if path == CHECKSUMS else files.open(path)

    with replacing(output) as archive:
        write_archive(archive, (_FOLDER + path for path in (*paths, CHECKSUMS)), open_file)


def open_archive(path: Path) -> Tree:
    """The folder that `pack` put into the archive at `path`."""
    archive = read_archive(path)
    if f"{_FOLDER}{CHECKSUMS}" not in archive or not all(name.startswith(_FOLDER) for name in archive):
        raise InputError(
            f"{path}: not written by `driftgate pack`: expected only {_FOLDER}, with {CHECKSUMS} in it"
        )
    return PackedTree(archive)


def checksum_mismatches(archive: Tree) -> Iterator[str]:
    """One message for each file that is not as the archive lists it, or that is no record."""
    files = StudyFiles(archive)
    listed = parse_pin_list(files.read(CHECKSUMS), CHECKSUMS)
    intact = {path for path in listed.keys() & files.paths() if _digest(files, path) == listed[path]}
    yield from broken_pins({path: listed[path] for path in listed if path not in intact}, files.read)
    for path in sorted(files.paths() - listed.keys() - {CHECKSUMS}):
        yield f"{path}: extra: {CHECKSUMS} does not list it"
    for path in sorted((files.paths() & listed.keys()) - _records(files)):
        yield f"{path}: extra: it is no record of the study, so nothing vouches for it"
    worded = sorted(files.paths() & _WORDED_REPORTS)
    if worded and any(entry.get("schemaVersion", 1) > 1 for entry in read_journal(archive).entries):
        yield from (f"{path}: extra: only archives of format 1 hold this report" for path in worded)


def other_files(tree: Tree) -> list[str]:
    """The files of a folder that are no record of it, but for hidden ones."""
    files = StudyFiles(tree)
    others = files.paths() - _records(files) - {CHECKSUMS}
    return sorted(path for path in others if "/." not in f"/{path}")


def _records(files: StudyFiles) -> set[str]:
    named = {path for path in files.paths() if path in _RECORDS or layout.AMENDMENT.fullmatch(path)}
    named.update(filter(TOKEN.fullmatch, files.paths()))
    return named | corpus_files(files) | set(pinned_by_registration(files))


def _refuse_secrets(files: StudyFiles, paths: Set[str]) -> None:
    for path in sorted(filter(holds_secrets, paths)):
        if path.startswith("base/") and files.read(path).strip() not in (b"", WITHHELD.strip()):
            raise InputError(
                f"{path}: a file of this name holds secrets, so nothing was packed. It is pinned: copy the "
                "study with `driftgate new --from`, empty the file there, and register the copy."
            )


def _digest(files: StudyFiles, path: str) -> str:
    # In pieces, since a journal may be larger than memory.
    digest = hashlib.sha256()
    with files.open(path) as file:
        while piece := file.read(2**18):
            digest.update(piece)
    return digest.hexdigest()
