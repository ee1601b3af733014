"""What is known of one source file: its imports, and where each leads."""

import json
from collections.abc import Hashable, Iterable, Sequence, Set
from functools import cached_property
from itertools import compress, count, repeat
from typing import Any, NamedTuple

from driftgate.languages.imports import Import
from driftgate.languages.target import Target, Targets
from driftgate.memo import Memo
from driftgate.rows import rows

WAIVER_MARK = "driftgate-allow"

Packed = dict[str, Any]
"""Many source files as plain lists, which `marshal` can carry."""

_SHARE_FOR_ALL = 30
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def to_json(value: Any) -> bytes:
    """On one line, as the cache holds it."""
    return _ENCODER.encode(value).encode()


class Edge(NamedTuple):
    """An import, and everything that it leads to."""

    origin: Import
    targets: Targets


class Unreadable(NamedTuple):
    """Why a file's imports are unknown. The path is its own, or that of a configuration file."""

    path: str
    line: int
    problem: str
    is_lasting: bool = True
    """Whether the same tree will always give this problem. If not, it must not be cached."""


class SourceFile:
    """It never changes, so the graphs of many trees share it."""

    unreadable: Unreadable | None = None
    mentions_waiver = False
    _modules: frozenset[str] | None = None

    def __init__(self, path: str, edges: Sequence[Edge]) -> None:
        self.path = path
        self.edges = edges
        self.targets: Targets = tuple(dict.fromkeys([target for edge in edges for target in edge.targets]))
        """Where its imports lead, each place once."""

    @property
    def modules(self) -> frozenset[str]:
        """The files that it certainly loads."""
        if self._modules is None:
            self._modules = frozenset(self._module_names())
        return self._modules

    @property
    def is_all_relative(self) -> bool:
        """Whether each of its imports starts with a dot and finds a file, so that no alias matters to it."""
        is_found = not self.unreadable and all(target.kind == "module" for target in self.targets)
        return is_found and all(
            origin.specifier.startswith(".") and targets for origin, targets in self.edges
        )

    def edges_to(self, targets: Set[Target]) -> Sequence[Edge]:
        """Its imports that lead to one of these."""
        return [edge for edge in self.edges if not targets.isdisjoint(edge.targets)]

    def names_any(self, paths: Set[str]) -> bool:
        """Whether one of its imports leads to one of these paths."""
        return any(target.name in paths for target in self.targets)

    @cached_property
    def memo(self) -> dict[Hashable, Any]:
        """For a rule to keep what it has worked out from this file alone."""
        return {}

    @cached_property
    def encoded_edges(self) -> bytes:
        """The edges as JSON, in which a target is its position in `targets`."""
        position_of = dict(zip(self.targets, count())).__getitem__
        return to_json([(*origin, *map(position_of, targets)) for origin, targets in self.edges])

    def leads_as(self, other: "SourceFile") -> bool:
        """Whether two resolutions of the same text agree."""
        mine, theirs = ((file.targets, file.unreadable, file.encoded_edges) for file in (self, other))
        return mine == theirs

    def _module_names(self) -> Iterable[str]:
        return [each.name for each in self.targets if each.kind == "module" and not each.is_guess]


class _TargetTable(dict[int, Target]):
    """The targets of many packed files, by number."""

    def __init__(self, columns: Sequence[Sequence[Any]]) -> None:
        self._columns = columns
        kinds, self.names, *_, guesses, _ = columns or [()] * len(Target._fields)
        self.module_names = [
            name if kind == "module" and not is_guess else ""
            for kind, name, is_guess in zip(kinds, self.names, guesses, strict=True)
        ]

    def __missing__(self, number: int) -> Target:
        """A change needs a few targets. Whoever needs many gets them all at once, which is quicker."""
        is_many = len(self) * _SHARE_FOR_ALL > len(self.names)
        numbers = range(len(self.names)) if is_many else range(number, number + 1)
        kinds, names, reasons, packages, aliases, *rest = (
            each[numbers.start : numbers.stop] for each in self._columns
        )
        targets = rows(Target, kinds, names, reasons, packages, map(tuple, aliases), *rest)
        self.update(zip(numbers, targets, strict=True))
        return self[number]


class _PackedFile(SourceFile):
    """Unpacks only what is asked for. Most questions need a file's targets, and few its edges."""

    def __init__(
        self, path: str, numbers: list[int], encoded_edges: bytes, is_all_relative: bool, table: _TargetTable
    ) -> None:
        self._is_all_relative = is_all_relative
        self.path = path
        self.encoded_edges = encoded_edges
        self._numbers = numbers
        self._table = table

    @property
    def targets(self) -> Targets:  # type: ignore[override]
        return tuple(map(self._table.__getitem__, self._numbers))

    def _module_names(self) -> Iterable[str]:
        return filter(None, map(self._table.module_names.__getitem__, self._numbers))

    @property
    def is_all_relative(self) -> bool:
        return self._is_all_relative

    def names_any(self, paths: Set[str]) -> bool:
        return not paths.isdisjoint(map(self._table.names.__getitem__, self._numbers))

    @cached_property
    def edges(self) -> Sequence[Edge]:  # type: ignore[override]
        return self._decoded(json.loads(self.encoded_edges.decode()))

    def edges_to(self, targets: Set[Target]) -> Sequence[Edge]:
        if "edges" in vars(self):
            return super().edges_to(targets)
        wanted = set(compress(count(), map(targets.__contains__, self.targets)))
        rows = json.loads(self.encoded_edges.decode())
        return self._decoded(row for row in rows if not wanted.isdisjoint(row[len(Import._fields) :]))

    def _decoded(self, rows: Iterable[list[Any]]) -> list[Edge]:
        target_at = self.targets.__getitem__
        return [
            Edge(
                Import(specifier, line, form, computed, tuple(names), tuple(kinds)),
                tuple(map(target_at, positions)),
            )
            for specifier, line, form, computed, names, kinds, *positions in rows
        ]


def pack(files: Iterable[SourceFile]) -> Packed:
    """The files with each target written once."""
    listed = list(files)
    numbers: dict[Target, int] = Memo(lambda _: len(numbers))
    return {
        "paths": [file.path for file in listed],
        "numbers": [list(map(numbers.__getitem__, file.targets)) for file in listed],
        "edges": [file.encoded_edges for file in listed],
        "relative": [file.is_all_relative for file in listed],
        "targets": list(zip(*numbers, strict=True)),
        "unreadable": {file.path: tuple(file.unreadable) for file in listed if file.unreadable},
        "waivers": [file.path for file in listed if file.mentions_waiver],
    }


def unpack(packed: Packed) -> dict[str, SourceFile]:
    """The files that `pack` was given, by path."""

    table = _TargetTable(packed["targets"])
    columns = (packed[name] for name in ("paths", "numbers", "edges", "relative"))
    files: dict[str, SourceFile] = dict(
        zip(packed["paths"], map(_PackedFile, *columns, repeat(table)), strict=True)
    )
    for path, fields in packed["unreadable"].items():
        files[path].unreadable = Unreadable(*fields)
    for path in packed["waivers"]:
        files[path].mentions_waiver = True
    return files
