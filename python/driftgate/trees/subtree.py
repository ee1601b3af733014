"""One folder of a tree, as a tree of its own."""

from collections.abc import Set
from functools import cached_property

from driftgate.trees.paths import Listing, read_through_links
from driftgate.trees.tree import Tree


class SubTree(Listing):
    def __init__(self, tree: Tree, folder: str) -> None:
        self._tree = tree
        folder = folder.strip("/")
        self._prefix = "" if folder in ("", ".") else f"{folder}/"

    @cached_property
    def _paths(self) -> Set[str]:
        prefix = self._prefix
        return {path[len(prefix) :] for path in self._tree.paths() if path.startswith(prefix)}

    def paths(self) -> Set[str]:
        return self._paths

    def read(self, path: str) -> bytes:
        if path not in self._paths or self.link_target(path) is not None:
            return read_through_links(self, path)
        return self._tree.read(self._prefix + path)

    def link_target(self, path: str) -> str | None:
        return self._tree.link_target(self._prefix + path)
