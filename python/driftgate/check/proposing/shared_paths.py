"""Finds the runs of paths that rules repeat, and gives them names for `[paths]`."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from driftgate.rules.named_paths import GROUP_KEYS, PATH_KEYS

Table = dict[str, Any]

_LEAST_SAVED = 200
"""Characters. For fewer, looking a name up costs a reader more than it saves."""
_REFERENCE = 16
_MOST_NAMES = 12
_LONGEST_RUN = 40
_NAMES = {"in": "governed", "except": "excepted", "from": "importers"}


def with_shared_paths(tables: list[Table]) -> tuple[dict[str, list[str]], list[Table]]:
    """The named lists, and copies of the tables that refer to them."""
    copies: list[Table] = json.loads(json.dumps(tables))
    lists = [each for table in copies for each in _path_lists("", table)]
    named: dict[str, list[str]] = {}
    while len(named) < _MOST_NAMES:
        counts = Counter(run for _, entries in lists for run in set(map(_unsigned, _runs(entries))))
        savings = {run: _saved(run, count) for run, count in sorted(counts.items())}
        best = max(savings, key=savings.__getitem__, default=())
        if savings.get(best, 0) < _LEAST_SAVED:
            break
        uses = [
            (key, entries, run)
            for key, entries in lists
            for run in [each for each in _runs(entries) if _unsigned(each) == best][:1]
        ]
        stem = _NAMES.get(uses[0][0], "targets") if uses[0][2] == best else "left-out"
        taken = {entry for _, entries in lists for entry in entries}
        choices = (stem + f"-{number}" * (number > 1) for number in range(1, len(taken) + 2))
        name = next(each for each in choices if taken.isdisjoint((f"${each}", f"!${each}")))
        named[name] = list(best)
        for _, entries, run in uses:
            at = next(at for at in range(len(entries)) if tuple(entries[at : at + len(run)]) == run)
            entries[at : at + len(run)] = [f"${name}" if run == best else f"!${name}"]
    return named, copies


def _unsigned(run: tuple[str, ...]) -> tuple[str, ...]:
    """A run that only takes out is the same list as one that puts those paths in."""
    return tuple(entry[1:] for entry in run) if all(entry.startswith("!") for entry in run) else run


def _saved(run: tuple[str, ...], count: int) -> int:
    length = len(json.dumps(run))
    return count * (length - _REFERENCE) - length


def _runs(entries: list[str]) -> Iterator[tuple[str, ...]]:
    """Each stretch of entries without a reference."""
    for start in range(len(entries)):
        for end in range(start, min(start + _LONGEST_RUN, len(entries))):
            if entries[end].startswith(("$", "!$")):
                break
            yield tuple(entries[start : end + 1])


def _path_lists(key: str, value: Any, *, holds_groups: bool = False) -> Iterator[tuple[str, list[str]]]:
    if isinstance(value, dict):
        for name in (name for name in value if name in PATH_KEYS):
            yield from _path_lists(name, value[name], holds_groups=name in GROUP_KEYS)
    elif isinstance(value, list):
        if not holds_groups and all(isinstance(each, str) for each in value):
            yield key, value
        else:
            yield from (found for each in value for found in _path_lists(key, each))
