"""`forbid_imports` and `forbid_packages`: some things must not be imported."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftgate.rules import keys
from driftgate.rules.boundaries import BOUNDARY_KEYS, BoundaryRule, boundary_fields
from driftgate.rules.keys import Key
from driftgate.rules.modules import Modules
from driftgate.rules.policy import Barrier
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable

KEYS = {
    **BOUNDARY_KEYS,
    "forbid_imports": Key(keys.forbidding),
    "forbid_packages": Key(keys.forbidding),
    "allow_packages": Key(keys.exceptions),
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ForbiddenImports(BoundaryRule):
    """No file may import some files or packages."""

    forbidden: Modules

    def describe(self) -> str:
        return f"{self.files} must not import {self.forbidden}{self.qualifiers()}"

    def barriers(self, position: None) -> list[Barrier]:
        return [Barrier(self.forbidden)]


def read(table: RuleTable) -> Iterator[Rule]:
    if (
        "allow_packages" in table
        and not {"forbid_packages", "forbid_dependencies", "forbid_unresolved"} & table.values.keys()
    ):
        table.refuse("allow_packages", "does nothing without forbid_packages")
    forbidden = Modules(table.globs("forbid_imports"), table.packages("forbid_packages"))
    yield ForbiddenImports(**boundary_fields(table), forbidden=forbidden)
