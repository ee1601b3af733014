"""results.json and its reports, for a study or a suite. They derive from the journal, and name its head."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path

from driftgate.errors import InputError
from driftgate.records.atomic import write_atomically
from driftgate.records.documents import parse_json
from driftgate.runs.lock import results_folder
from driftgate.trees.tree import Tree

RESULTS = "results/results.json"

Reports = Mapping[str, bytes]
"""By their paths in the folder."""


def scored_head(tree: Tree, *field: str) -> str | None:
    """The journal's head, from `field` of the results. Missing or broken ones are simply written again."""
    try:
        head = reduce(getitem, field, parse_json(tree.read(RESULTS), RESULTS))
    except (FileNotFoundError, InputError, KeyError, TypeError):
        return None
    return head if isinstance(head, str) else None


def store_results(folder: Path, tree: Tree, data: bytes, reports: Sequence[str]) -> bool:
    """Whether they are new. Reports of other results go first, so that results/ never holds two stories."""
    results_folder(folder)
    with suppress(FileNotFoundError, InputError):
        if tree.read(RESULTS) == data:
            return False
    for path in reports:
        (folder / path).unlink(missing_ok=True)
    write_atomically(folder / RESULTS, data)
    return True


def store_reports(folder: Path, reports: Reports) -> None:
    for path, data in reports.items():
        write_atomically(folder / path, data)


def is_worded(report: str) -> bool:
    """Whether a report holds prose, which only the release that wrote it can write again."""
    return not report.endswith(".csv")
