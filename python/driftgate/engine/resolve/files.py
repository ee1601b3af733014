"""The resolvers' view of a tree. It remembers what was looked at, and so what a change can affect."""

import posixpath
from collections.abc import Iterable, Set

from driftgate.trees.paths import MAX_PATH_LENGTH, child, folder_of, follow_links, parents
from driftgate.trees.tree import Tree


def join(folder: str, path: str) -> str:
    """A normal path from the root, which is "". One that leaves the tree starts with `..` or `/`."""
    joined = posixpath.normpath(f"{folder}/{path}" if folder and not path.startswith("/") else path)
    return "" if joined == "." else joined


def is_outside(path: str) -> bool:
    return path == ".." or path.startswith(("../", "/"))


class Files:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._paths = tree.paths()
        self._real_files: dict[str, str | None] = {}
        self._real_folders: dict[str, str | None] = {"": ""}
        self._listings: dict[str, Set[str]] = {}
        self._probed: set[str] = set()
        self._read: set[str] = set()

    def file(self, path: str) -> str | None:
        """The real path of the file at this path, if there is one."""
        if path not in self._real_files:
            self._real_files[path] = self._find(path)
        return self._real_files[path]

    def first_file(self, stem: str, suffixes: Iterable[str]) -> str | None:
        for suffix in suffixes:
            if found := self.file(stem + suffix):
                return found
        return None

    def read_if_present(self, path: str) -> bytes | None:
        real = self.file(path)
        return None if real is None else self.read(real)

    def real_folder(self, folder: str) -> str | None:
        known = self._real_folders
        if folder not in known:
            parent = folder_of(folder)
            if len(folder) > MAX_PATH_LENGTH or is_outside(folder):
                known[folder] = None
            elif known.get(parent) == parent and self.link_target(folder) is None:
                known[folder] = folder
            else:
                known[folder] = follow_links(self, folder)
        return known[folder]

    def leaves_by_link(self, path: str) -> bool:
        return len(path) <= MAX_PATH_LENGTH and follow_links(self, path) is None

    def is_affected_by(self, added_or_deleted: Iterable[str], modified: Iterable[str]) -> bool:
        return not self._read.isdisjoint(modified) or any(map(self._would_notice, added_or_deleted))

    def paths(self) -> Set[str]:
        return self._paths

    def read(self, path: str) -> bytes:
        self._read.add(path)
        return self._tree.read(path)

    def link_target(self, path: str) -> str | None:
        self._probed.add(path)
        return self._tree.link_target(path)

    def children(self, folder: str) -> Set[str]:
        if folder in self._listings:
            return self._listings[folder]
        real = self.real_folder(folder)
        if real != folder:
            return frozenset() if real is None else self.children(real)
        names = self._listings[folder] = self._tree.children(folder)
        return names

    def _find(self, path: str) -> str | None:
        folder, _, name = path.rpartition("/")
        real_folder = None if path.startswith("/") else self.real_folder(folder)
        if real_folder is None or name in ("", ".", ".."):
            return None
        if real_folder != folder:
            path = child(real_folder, name)
        self._probed.add(path)
        if path not in self._paths:
            return None
        if self._tree.link_target(path) is None:
            return path
        real = follow_links(self, path)
        return real if real and real in self._paths else None

    def _would_notice(self, path: str) -> bool:
        if path in self._probed:
            return True
        is_deleted = path in self._paths
        for entry in (path, *parents(path)):
            folder, _, name = entry.rpartition("/")
            if folder in self._listings and (is_deleted or name not in self._listings[folder]):
                return True
        return False
