"""Lets a rule's globs follow a folder that is renamed together with the rule."""

from collections.abc import Iterator, Mapping, Set

from driftgate.trees.globs import Globs, rebased
from driftgate.trees.paths import folder_of
from driftgate.trees.renames import splits_and_folds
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
        self._splits = splits_and_folds(source, destination, touched)
        self.origins = dict(self._rewritten(set(origins.values()))) | dict(origins)

    def __bool__(self) -> bool:
        return bool(self.origins or self._splits)

    def reversed(self) -> "Renames":
        origins = {old: new for new, old in self.origins.items()}
        return Renames(self._destination, self._source, origins, self._touched)

    def carry(self, globs: Globs) -> Globs:
        """Each glob that the renames leave with no file also goes where its files went."""
        patterns, written = [], []
        for pattern, spelling in zip(globs.patterns, globs.written, strict=True):
            bare = pattern.removeprefix("!")
            successors = [new for new, old in self.origins.items() if old == bare]
            successors += [self._splits[bare]] if bare in self._splits else []
            successors += [each for old, new in self._folders for each in rebased(bare, old, new)]
            if successors and any(globs.with_patterns((bare,), ()).select(self._destination.paths())):
                successors = []
            patterns += [pattern, *(pattern.removesuffix(bare) + each for each in successors)]
            written += [spelling] * (1 + len(successors))
        return (
            globs
            if len(patterns) == len(globs.patterns)
            else globs.with_patterns(tuple(patterns), tuple(written))
        )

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
