"""A tree after a change, which knows what it was before."""

from collections.abc import Callable, Iterable, Mapping, Set
from functools import cached_property
from typing import NamedTuple

from driftgate.trees.memory import MemoryTree
from driftgate.trees.paths import LazyPaths, encode_path, index_folders, read_through_links
from driftgate.trees.tree import Tree


class FileChange(NamedTuple):
    """A new file has no old path and a deleted one no new path. Two different paths are a rename."""

    old_path: str | None
    new_path: str | None

    @property
    def path(self) -> str:
        return self.new_path or self.old_path or ""


class ChangedTree:
    """`base` with `changes` made to it. `after` is any tree that holds their new paths."""

    def __init__(self, base: Tree, changes: Iterable[FileChange], after: Tree) -> None:
        self.base = base
        self.changes = tuple(sorted(changes, key=lambda change: change.path))
        self._after = after
        self._written = {change.new_path for change in self.changes if change.new_path}
        self._vacated = {change.old_path for change in self.changes if change.old_path}

    @classmethod
    def of(
        cls, base: Tree, files: Mapping[str, bytes | None], renames: Mapping[str, str] | None = None
    ) -> "ChangedTree":
        """`files` gives new contents, or None to delete. `renames` maps a new path to its old one."""
        written = {path: data for path, data in files.items() if data is not None}
        origins = {path: path for path in written if path in base.paths()} | dict(renames or {})
        changes = [FileChange(origins.get(path), path) for path in written]
        kept = set(origins.values())
        changes += [FileChange(path, None) for path in files if path in base.paths() and path not in kept]
        return cls(base, changes, MemoryTree(written))

    def focus(self, wanted: Callable[[FileChange], bool]) -> "ChangedTree":
        """The same files, as the wanted changes made to a base that already has all the others."""
        kept = {change for change in self.changes if wanted(change)}
        # Where one file takes the path that another leaves, neither change can be made without the other.
        swapped = {old for old, new in self.changes if old != new and old in self._written}
        kept.update(change for change in self.changes if swapped.intersection(change))
        others = (change for change in self.changes if change not in kept)
        return ChangedTree(ChangedTree(self.base, others, self), kept, self)

    @cached_property
    def _paths(self) -> Set[str]:
        if self._written == self._vacated:
            return self.base.paths()
        base = self.base.paths()
        return LazyPaths(self._holds, self._list) if isinstance(base, LazyPaths) else self._list()

    def _holds(self, path: str) -> bool:
        return path in self._written or (path not in self._vacated and path in self.base.paths())

    def _list(self) -> Set[str]:
        paths = set(self.base.paths())
        paths -= self._vacated
        paths |= self._written
        return paths

    def paths(self) -> Set[str]:
        return self._paths

    def read(self, path: str) -> bytes:
        side = self._after if path in self._written else self.base
        if (side is self.base and path not in self._paths) or side.link_target(path) is not None:
            return read_through_links(self, path)
        return side.read(path)

    def link_target(self, path: str) -> str | None:
        if path in self._written:
            return self._after.link_target(path)
        return None if path in self._vacated else self.base.link_target(path)

    def children(self, folder: str) -> Set[str]:
        names = self.base.children(folder)
        if folder in self._gained:
            names = names | self._gained[folder]
        if folder in self._lost:
            names = names - self._lost[folder]
        return names

    @cached_property
    def _gained(self) -> dict[str, set[str]]:
        return index_folders(self._written - self._vacated)

    @cached_property
    def _lost(self) -> dict[str, set[str]]:
        """By folder, the names that are gone: deleted files, and the folders that they leave empty."""
        lost = index_folders(self._vacated - self._written)
        for folder in sorted(lost, key=len, reverse=True):
            names = lost[folder]
            names -= self._gained.get(folder, set())
            if folder and len(names) < len(self.base.children(folder)):
                parent, _, name = folder.rpartition("/")
                lost[parent].discard(name)
        return lost


def stored_bytes(tree: Tree, path: str) -> bytes:
    """What git would store for a path: a file's bytes, or what a link says."""
    target = tree.link_target(path)
    return tree.read(path) if target is None else encode_path(target)
