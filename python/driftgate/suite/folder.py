"""A suite's folder, read from any tree of files."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from driftgate.decisions.keys import parse_address
from driftgate.errors import InputError, Mismatch
from driftgate.records.documents import Record, parse_record
from driftgate.records.hashing import sha256
from driftgate.records.money import dollars
from driftgate.records.pins import broken_pins
from driftgate.runs.ledger import Budget
from driftgate.suite.balance import imbalances
from driftgate.suite.cases import Case, parse_cases, quoted, refuse
from driftgate.suite.layout import CASES, FREEZE, PROTOCOL, SETTINGS
from driftgate.trees.tree import Tree

CAP = "spendCapUsd"
DEFAULT_CAP_USD = 10


@dataclass(frozen=True)
class Suite:
    title: str
    cases: Sequence[Case]
    labelled_by: str | None
    has_balance: bool
    configurations: Mapping[str, Record]
    """The entries of suite.json, by their ids."""
    budget: Budget
    limits: Sequence[str]


@dataclass(frozen=True)
class Freeze:
    sha256: str
    """Of freeze.json. The journal names it, which binds each call to the files as they were."""
    frozen_at: str
    files: Mapping[str, str]

    def changes(self, tree: Tree) -> Iterator[str]:
        yield from broken_pins(self.files, tree.read)
        if PROTOCOL in tree.paths() and PROTOCOL not in self.files:
            yield f"{PROTOCOL}: added after the freeze"


def has_endpoint(configuration: Record) -> bool:
    """Whether its calls go to a service that may charge. Any other is Laya, run here or by our server."""
    return configuration["kind"] != "laya" or "endpoint" in configuration


def read_suite(tree: Tree) -> Suite:
    settings, document = _read(tree, "suite", SETTINGS), _read(tree, "suite-cases", CASES)
    refuse(_bad_settings(settings))
    cases = parse_cases(document)
    refuse(imbalances(document, cases))
    return Suite(
        title=settings.get("title", "Matched suite"),
        cases=cases,
        labelled_by=document.get("labelledBy"),
        has_balance=bool(document.get("balance")),
        configurations={entry["id"]: entry for entry in settings["configurations"]},
        budget=Budget(dollars(settings.get(CAP, DEFAULT_CAP_USD))),
        limits=settings.get("limits", ()),
    )


def read_freeze(tree: Tree) -> Freeze:
    record = _read(tree, "suite-freeze", FREEZE)
    return Freeze(sha256(tree.read(FREEZE)), record["frozenAt"], record["files"])


def open_frozen(tree: Tree) -> tuple[Suite, Freeze]:
    """Raises Mismatch if a file differs from its pin."""
    if FREEZE not in tree.paths():
        read_suite(tree)
        raise InputError("The suite is not frozen. Run `driftgate suite freeze` on its folder first.")
    freeze = read_freeze(tree)
    if broken := list(freeze.changes(tree)):
        remedy = (
            "Restore the frozen files or, if no call has been made yet, run `driftgate suite freeze` again."
        )
        raise Mismatch("\n".join([*broken, remedy]))
    return read_suite(tree), freeze


def _bad_settings(settings: Record) -> Iterator[str]:
    # Other fields are the user's notes, but a misspelt cap would let the default be spent.
    for name in settings:
        if name != CAP and get_close_matches(name.lower(), [CAP.lower()]):
            yield f"{SETTINGS}: {quoted(name)} is not a field; the cap is {CAP}"
    entries = settings["configurations"]
    for name, count in Counter(entry["id"] for entry in entries).items():
        if count > 1:
            yield f"{SETTINGS}: {count} configurations have the id {name}"
    for entry in entries:
        try:
            if "endpoint" in entry:
                parse_address(entry["endpoint"])
        except InputError as error:
            yield f"{SETTINGS}: configuration {entry['id']}: {error}"


def _read(tree: Tree, kind: str, path: str) -> Record:
    try:
        return parse_record(kind, tree.read(path), path)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file in the suite's folder") from None
