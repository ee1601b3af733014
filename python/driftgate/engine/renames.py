"""Carries rules across a change's renames, so that moving a file neither adds nor hides a violation."""

from collections.abc import Iterator, Mapping, Set
from typing import Any

from driftgate.rules.model import Modules, Rule, Scope
from driftgate.trees.globs import Globs, rebased
from driftgate.trees.paths import folder_of
from driftgate.trees.tree import Tree


class Renames:
    """The renames that lead from one tree to another. Either may be the earlier."""

    def __init__(
        self, source: Tree, destination: Tree, origins: Mapping[str, str], touched: Set[str]
    ) -> None:
        """`origins` gives each renamed file's path in `source`, by its path in `destination`."""
        self._source = source
        self._destination = destination
        self._touched = touched
        self._folders = sorted(
            {pair for new, old in origins.items() for pair in self._folder_pairs(old, new)}
        )
        self.origins = dict(self._rewritten(set(origins.values()))) | dict(origins)

    def reversed(self) -> "Renames":
        origins = {old: new for new, old in self.origins.items()}
        return Renames(self._destination, self._source, origins, self._touched)

    def carry_globs(self, rule: Rule) -> Rule:
        """Each glob that the renames leave with no file goes where its files went. Else `rule` itself."""
        changes = {name: self._carry(value) for name, value in vars(rule).items()}
        return rule if changes == vars(rule) else rule.replace(**changes)

    def keep_governed(self, scope: Scope) -> Scope:
        """A moved file stays under the rule that governed it."""
        moved = {new: old for new, old in self.origins.items() if scope.governs(old)}
        return Scope(self._carried(scope.include), self._carried(scope.exclude), moved)

    def _carry(self, value: Any) -> Any:
        if isinstance(value, Globs):
            return self._carried(value)
        if isinstance(value, Scope | Modules):
            return type(value)(*map(self._carry, value))
        return tuple(map(self._carry, value)) if isinstance(value, tuple) else value

    def _carried(self, globs: Globs) -> Globs:
        patterns, written = list(globs.patterns), list(globs.written)
        for pattern, spelling in zip(globs.patterns, tuple(written), strict=True):
            successors = [new for new, old in self.origins.items() if old == pattern]
            successors += [each for old, new in self._folders for each in rebased(pattern, old, new)]
            if successors and not any(Globs((pattern,)).select(self._destination.paths())):
                patterns += successors
                written += [spelling] * len(successors)
        return globs if len(patterns) == len(globs.patterns) else Globs(tuple(patterns), tuple(written))

    def _folder_pairs(self, old: str, new: str) -> list[tuple[str, str]]:
        """A folder is renamed when a file leaves it empty for a folder that is new."""
        outermost = []
        old, new = folder_of(old), folder_of(new)
        while old and new and not self._destination.children(old) and not self._source.children(new):
            outermost = [(old, new)]
            (old, _, old_name), (new, _, new_name) = old.rpartition("/"), new.rpartition("/")
            if old_name != new_name:
                break
        return outermost

    def _rewritten(self, taken: Set[str]) -> Iterator[tuple[str, str]]:
        """Files that went with their folder, but changed too much to be recognised by content."""
        folders = {new: old for old, new in self._folders}
        for path in sorted(self._touched) if folders else ():
            folder, _, name = path.rpartition("/")
            while folder and folder not in folders:
                folder, _, parent = folder.rpartition("/")
                name = f"{parent}/{name}"
            if folder and (old := f"{folders[folder]}/{name}") in self._source.paths() and old not in taken:
                yield path, old
