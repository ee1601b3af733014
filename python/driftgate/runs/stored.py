"""Holds the stored results and reports of a study or a suite to the recomputed ones.

This release's files must be what it would write now. Later releases only add, so another release's
files may lack a field, a column or a passage, but what they do state must agree.
"""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from driftgate.errors import InputError
from driftgate.records.chain import Chain
from driftgate.records.compare import differences
from driftgate.records.documents import Record, decode_text, parse_record
from driftgate.records.figures import Reference
from driftgate.records.schema import without_later_fields
from driftgate.records.tool import tool_identity
from driftgate.runs.findings import Findings
from driftgate.runs.results import RESULTS, Reports, is_worded
from driftgate.trees.tree import Tree

_MOST_SHOWN = 10


def is_by_this_release(claimed: object, journal: Chain) -> bool:
    """Nothing pins what results.json claims of its writer, so the journal's last word counts too."""
    runners = [entry["tool"] for entry in journal.entries if entry["type"] == "start"]
    return tool_identity() in (claimed, *runners[-1:])


@dataclass(frozen=True)
class Recomputed:
    document: Record
    """What results.json should hold, with the stored file's own account of what wrote it."""
    render: Callable[[], Reports]
    is_same_release: bool
    has_stand_in: bool
    facts: Sequence[str] = ()
    """True sentences that another release's report may hold, although this one's does not."""


@dataclass(frozen=True)
class StoredResults:
    tree: Tree
    schema: str
    reports: Sequence[str]
    command: str
    """The one that writes the reports."""

    def audit(self, findings: Findings, claim: str, recompute: Callable[[Record], Recomputed]) -> None:
        """Adds to `findings`, with `claim` among what is proved if results.json is there and agrees."""
        present = [path for path in self.reports if path in self.tree.paths()]
        if RESULTS not in self.tree.paths():
            findings.notes.append(
                f"There is no {RESULTS} to recompute; `driftgate {self.command}` writes it."
            )
            findings.mismatches += [f"{path}: has no {RESULTS} beside it" for path in present]
            return
        with findings.catching():
            stored = parse_record(self.schema, self.tree.read(RESULTS), RESULTS)
            recomputed = recompute(stored)
            expected = recomputed.document
            if not recomputed.is_same_release:
                expected = without_later_fields(self.schema, expected, stored)
            findings.check(claim, lambda: differences(RESULTS, stored, expected))
            rendered = recomputed.render() if present else {}
            for path in present:
                self._audit_report(findings, path, rendered, recomputed)

    def _audit_report(self, findings: Findings, path: str, rendered: Reports, recomputed: Recomputed) -> None:
        data, claim = self.tree.read(path), f"{path} is the report of these results."
        if data == rendered[path]:
            findings.proved.append(claim)
        elif recomputed.is_same_release:
            findings.mismatches.append(f"{path}: is not the report of these results")
        elif not is_worded(path):
            findings.check(claim, lambda: _table_differences(path, data, rendered[path]))
        else:
            worded = {name: report for name, report in rendered.items() if is_worded(name)}
            reference = Reference(worded, recomputed.facts, has_stand_in=recomputed.has_stand_in)
            claim = f"No verdict or figure read from {path} differs from the recomputed ones."
            if findings.check(claim, lambda: islice(reference.contradictions(path, data), _MOST_SHOWN)):
                findings.cannot_prove.append(f"The wording and charts of {path}.")
                findings.notes.append(
                    f"Do not rely on {path}: it claims to be another release's, so only its figures were "
                    f"checked. `driftgate {self.command}` writes it afresh."
                )


def _table_differences(path: str, data: bytes, rendered: bytes) -> Iterator[str]:
    (columns, *rows), (all_columns, *all_rows) = _cells(data, path), _cells(rendered, path)
    if columns[:1] != all_columns[:1] or not set(columns) <= set(all_columns) or len(rows) != len(all_rows):
        yield f"{path}: is not the report of these results: its rows or columns are others"
        return
    places = [all_columns.index(column) for column in columns]
    for number, (row, whole) in enumerate(zip(rows, all_rows, strict=True), 2):
        if row != [whole[place] for place in places]:
            yield f"{path}: is not the report of these results: row {number} differs"
            return


def _cells(data: bytes, path: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(decode_text(data, path), newline=""), strict=True)) or [[]]
    except csv.Error as error:
        raise InputError(f"{path}: not valid CSV: {error}") from None
