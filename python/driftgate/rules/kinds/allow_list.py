"""`only_imports` and `only_packages`: nothing else may be imported."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftgate.rules import keys
from driftgate.rules.boundaries import BOUNDARY_KEYS, BoundaryRule, boundary_fields
from driftgate.rules.keys import Key
from driftgate.rules.modules import Modules
from driftgate.rules.policy import Barrier
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable
from driftgate.trees.globs import EVERYTHING, Globs

KEYS = {**BOUNDARY_KEYS, "only_imports": Key(keys.allow_list), "only_packages": Key(keys.allow_list)}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OnlyImports(BoundaryRule):
    """The files of `in` may always import each other."""

    listed: Globs

    def describe(self) -> str:
        others = f" and {self.listed}" if self.listed else ""
        return (
            f"{self.files} may import, of this repository's files, only each other{others}{self.qualifiers()}"
        )

    def barriers(self, position: None) -> list[Barrier]:
        return [Barrier(Modules(EVERYTHING, unless=(self.files.include, self.listed)))]

    def doors(self) -> list[Globs]:
        return [self.listed]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class OnlyPackages(BoundaryRule):
    """Its list is its `allowed`, together with the standard library."""

    def describe(self) -> str:
        return f"{self.files} must not import anything from outside the repository{self.qualifiers()}"

    def barriers(self, position: None) -> list[Barrier]:
        return [Barrier(Modules(packages=("*",)))]


def read(table: RuleTable) -> Iterator[Rule]:
    fields = boundary_fields(table)
    if "only_imports" in table:
        yield OnlyImports(**fields, listed=table.globs("only_imports"))
    if "only_packages" in table:
        allowed = Modules(fields["allowed"].paths, table.packages("only_packages"), builtins=("*",))
        yield OnlyPackages(**fields | {"allowed": allowed})
