"""Packs a study or a suite for an auditor, and opens what was packed."""

from collections.abc import Iterator
from pathlib import Path

from driftgate.errors import InputError
from driftgate.records.archive import dump_archive, read_archive
from driftgate.records.pins import broken_pins, dump_pin_list, parse_pin_list, pin
from driftgate.runs.journal import JOURNAL
from driftgate.runs.results import RESULTS
from driftgate.study import layout
from driftgate.study.files import StudyFiles
from driftgate.study.registration.pinning import corpus_files, registration_pins
from driftgate.suite.layout import RECORDS as SUITE_RECORDS
from driftgate.trees.memory import MemoryTree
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


def pack(tree: Tree) -> bytes:
    """Takes only the records. Anything else in the folder, such as a .env file, stays behind."""
    files = StudyFiles(tree)
    paths = _records(files)
    packed = {path: files.read(path) for path in paths}
    packed[CHECKSUMS] = dump_pin_list(pin(paths, files.read))
    return dump_archive({_FOLDER + path: data for path, data in packed.items()})


def _records(files: StudyFiles) -> set[str]:
    named = {path for path in files.paths() if path in _RECORDS or layout.AMENDMENT.fullmatch(path)}
    return named | corpus_files(files) | registration_pins(files).keys()


def open_archive(path: Path) -> Tree:
    files = read_archive(path)
    if f"{_FOLDER}{CHECKSUMS}" not in files or not all(name.startswith(_FOLDER) for name in files):
        raise InputError(
            f"{path}: not written by `driftgate pack`: expected only {_FOLDER}, with {CHECKSUMS} in it"
        )
    return MemoryTree({name.removeprefix(_FOLDER): data for name, data in files.items()})


def checksum_mismatches(archive: Tree) -> Iterator[str]:
    listed = parse_pin_list(archive.read(CHECKSUMS), CHECKSUMS)
    yield from broken_pins(listed, archive.read)
    for path in sorted(archive.paths() - listed.keys() - {CHECKSUMS}):
        yield f"{path}: extra: {CHECKSUMS} does not list it"
    for path in sorted((archive.paths() & listed.keys()) - _records(StudyFiles(archive))):
        yield f"{path}: extra: it is no record of the study, so nothing vouches for it"
