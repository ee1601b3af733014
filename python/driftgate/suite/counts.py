"""Counts for each question type. The three are never combined, since they mean different things."""

from collections import Counter
from collections.abc import Sequence

from driftgate.records.documents import Record
from driftgate.suite.cases import TYPES
from driftgate.suite.reading import STATUSES
from driftgate.suite.rows import Row


def count_by_type(rows: Sequence[Row]) -> dict[str, Record]:
    counts = {kind: _count([row for row in rows if row.type == kind]) for kind in TYPES}
    errors = [error for row in rows if (error := row.error) is not None]
    counts["score"]["mae"] = float(sum(errors) / len(errors)) if errors else None
    return counts


def count_by_domain(rows: Sequence[Row]) -> dict[str, dict[str, Record]]:
    domains: dict[str, list[Row]] = {}
    for row in rows:
        domains.setdefault(row.case.domain, []).append(row)
    return {name: count_by_type(own) for name, own in domains.items()}


def _count(rows: Sequence[Row]) -> Record:
    statuses = Counter(row.reading.status for row in rows)
    matches = sum(row.matches for row in rows)
    return {"matches": matches, "n": len(rows), **{status: statuses[status] for status in STATUSES}}
