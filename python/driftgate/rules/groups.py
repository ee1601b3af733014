"""Lists of groups of files, such as layers. A group with a capture is one group for each of its values."""

from collections.abc import Sequence
from typing import NamedTuple

from driftgate.rules.modules import Modules
from driftgate.trees.globs import Globs


class Group(NamedTuple):
    number: int
    """Its place in the list."""
    captures: tuple[tuple[str, str], ...]

    def globs(self, groups: Sequence[Globs]) -> Globs:
        return groups[self.number].filled(dict(self.captures))

    def others(self, groups: Sequence[Globs]) -> list[Modules]:
        """Every other group of the list. A file is in the first group that matches it."""
        own = self.globs(groups)
        return [
            Modules(globs, unless=(own,) if number >= self.number else ())
            for number, globs in enumerate(groups)
        ]


def group_of(groups: Sequence[Globs], path: str) -> Group | None:
    """The first group that matches a path."""
    for number, globs in enumerate(groups):
        if globs.matches(path):
            return Group(number, tuple(globs.captures(path).items()))
    return None
