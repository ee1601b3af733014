"""`layers`: imports may only point down."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from driftgate.graph.source_file import SourceFile
from driftgate.rules import keys
from driftgate.rules.boundaries import BOUNDARY_KEYS, BoundaryRule, boundary_fields
from driftgate.rules.finding import Finding
from driftgate.rules.groups import Group, group_of
from driftgate.rules.keys import Key
from driftgate.rules.modules import Modules
from driftgate.rules.policy import Barrier
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable
from driftgate.trees.globs import Globs

KEYS = {
    **BOUNDARY_KEYS,
    "layers": Key(keys.groups(is_ordered=True), governs=True),
    "exhaustive": Key(keys.switch()),
}


class Layer(NamedTuple):
    groups: tuple[Globs, ...]
    are_independent: bool

    def __str__(self) -> str:
        names = " | ".join(map(str, self.groups))
        return f"{names} (independent of each other)" if self.are_independent else names


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Layers(BoundaryRule):
    """No file may import from a layer above its own."""

    layers: tuple[Layer, ...]
    """From the top. A file is in the first that matches it, and one that is in none is free."""
    is_exhaustive: bool = False

    def describe(self) -> str:
        files = str(self.files)
        who = "A file" if files == "Files" else f"Among f{files[1:]}, a file"
        return (
            f"The layers, from the top, are {' > '.join(map(str, self.layers))}. "
            f"{who} must not import from a layer above its own{self.qualifiers()}"
            + " Every such file must be in a layer."
            * self.is_exhaustive
        )

    def summarise(self) -> str:
        return "Imports must point down the layers."

    def applies_to(self, path: str) -> bool:
        return self.files.governs(path) if self.is_exhaustive else super().applies_to(path)

    def position(self, path: str) -> tuple[int, Group] | None:
        for depth, layer in enumerate(self.layers):
            if group := group_of(layer.groups, path):
                return depth, group
        return None

    def barriers(self, position: tuple[int, Group] | None) -> list[Barrier]:
        if position is None:
            return []
        depth, group = position
        groups, are_independent = self.layers[depth]
        own = group.globs(groups)
        higher = [
            Barrier(Modules(globs), f"but {globs} is a layer above {own}")
            for layer in self.layers[:depth]
            for globs in layer.groups
        ]
        siblings = group.others(groups) if are_independent else []
        return higher + [
            Barrier(each, f"but {own} must be independent of the rest of its layer") for each in siblings
        ]

    def check_imports(self, file: SourceFile) -> Iterator[Finding]:
        if self.is_exhaustive and self.position(file.path) is None:
            yield self.finding(file.path, 1, "is in no layer, and must be in one", subject="no layer")
        yield from super().check_imports(file)


def read(table: RuleTable) -> Iterator[Rule]:
    entries = table.values["layers"]
    if not isinstance(entries, list) or len(entries) < 2:
        table.expected("layers", "a list of at least two layers, each a glob or a list of globs")
    fields = boundary_fields(table)
    layers = tuple(_layer(table, entry) for entry in entries)
    yield Layers(**fields, layers=layers, is_exhaustive=table.flag("exhaustive", False))


def _layer(table: RuleTable, entry: Any) -> Layer:
    if not isinstance(entry, dict):
        return Layer((table.part({"layers": entry}).globs("layers"),), False)
    table.part(entry, "layers.").allow_only(("independent",))
    return Layer(table.part({"layers": entry.get("independent")}).groups("layers"), True)
