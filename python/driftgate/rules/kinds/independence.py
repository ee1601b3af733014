"""`independent`: no group may import another."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftgate.rules import keys
from driftgate.rules.boundaries import BOUNDARY_KEYS, BoundaryRule, boundary_fields
from driftgate.rules.groups import Group, group_of
from driftgate.rules.keys import Key
from driftgate.rules.policy import Barrier
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable
from driftgate.trees.globs import Globs

KEYS = {**BOUNDARY_KEYS, "independent": Key(keys.groups(is_ordered=False))}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Independence(BoundaryRule):
    """No group of files may import another."""

    groups: tuple[Globs, ...]

    def describe(self) -> str:
        files = str(self.files)
        among = "" if files == "Files" else f", among f{files[1:]},"
        return (
            f"These{among} must not import each other: {' | '.join(map(str, self.groups))}{self.qualifiers()}"
        )

    def position(self, path: str) -> Group | None:
        return group_of(self.groups, path)

    def barriers(self, position: Group | None) -> list[Barrier]:
        if position is None:
            return []
        reason = f"which is outside its own {position.globs(self.groups)}"
        return [Barrier(modules, reason) for modules in position.others(self.groups)]


def read(table: RuleTable) -> Iterator[Rule]:
    groups = table.groups("independent")
    if len(groups) == 1 and not any("<" in pattern for pattern in groups[0].patterns):
        table.expected("independent", 'two or more groups, or a capture such as "src/features/<name>/**"')
    yield Independence(**boundary_fields(table), groups=groups)
