"""`only_importable_by` and `entry_points`: the files of `in` are private to each other."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftgate.rules import keys
from driftgate.rules.boundaries import BoundaryRule
from driftgate.rules.imports import FILTER_KEYS, import_fields
from driftgate.rules.keys import Key
from driftgate.rules.modules import Modules
from driftgate.rules.policy import Barrier
from driftgate.rules.rule import Rule, Scope
from driftgate.rules.table import RuleTable
from driftgate.trees.globs import Globs

KEYS = {
    **FILTER_KEYS,
    "only_importable_by": Key(keys.paired_with("entry_points")),
    "entry_points": Key(keys.paired_with("only_importable_by")),
}

_Captures = tuple[tuple[str, str], ...]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Protection(BoundaryRule):
    """Outsiders may import only the entry points of some files."""

    everywhere: Globs
    """The files under the rule file, any of which may be an importer."""
    importers: Globs
    entry_points: Globs

    def describe(self) -> str:
        others = f" and by {self.importers}" if self.importers else ""
        doors = f"; anyone may import {self.entry_points}" if self.entry_points else ""
        return f"{self.files} may be imported only by each other{others}{doors}{self.qualifiers()}"

    @property
    def checked(self) -> Scope:
        return Scope(self.everywhere)

    def for_file(self, path: str) -> "Protection":
        """Here `in` matches targets, so what it captures in an importer is part of its position."""
        return self

    def position(self, path: str) -> tuple[_Captures, ...]:
        """For each way in which the file is an insider, the captures that say of what."""
        insiders = (globs for globs in (self.files.include, self.importers) if globs.matches(path))
        return tuple(tuple(globs.captures(path).items()) for globs in insiders)

    def barriers(self, position: tuple[_Captures, ...]) -> list[Barrier]:
        if () in position:
            return []
        include, exclude = self.files
        open_to_it = (include.filled(dict(captures)) for captures in position)
        return [
            Barrier(Modules(include, unless=(exclude, self.entry_points, *open_to_it)), "which is private")
        ]

    def doors(self) -> list[Globs]:
        return [self.entry_points]


def read(table: RuleTable) -> Iterator[Rule]:
    if "in" not in table:
        table.expected("in", "the files that are protected")
    yield Protection(
        **import_fields(table),
        everywhere=table.everything,
        importers=table.globs("only_importable_by"),
        entry_points=table.globs("entry_points"),
    )
