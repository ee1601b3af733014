"""Paths within a tree: which are safe, where links lead, and how large a file may be."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator, Set
from functools import cached_property

from driftgate.errors import SourceError
from driftgate.trees.tree import Tree

MAX_FILE_BYTES = 256 * 2**20
MAX_PATH_LENGTH = 4096
_MAX_LINKS = 40
# macOS ignores these in file names, so ".g\u200cit" opens ".git" there.
_INVISIBLE = dict.fromkeys([*range(0x200C, 0x2010), *range(0x202A, 0x202F), *range(0x206A, 0x2070), 0xFEFF])


class Listing:
    """Gives a tree `children`, from its `paths`."""

    def paths(self) -> Set[str]:
        raise NotImplementedError

    def children(self, folder: str) -> Set[str]:
        return self._folders.get(folder, frozenset())

    @cached_property
    def _folders(self) -> dict[str, set[str]]:
        return index_folders(self.paths())


class LazyPaths(Set[str]):
    """Paths that are listed only if something goes through all of them."""

    def __init__(self, holds: Callable[[str], object], listing: Callable[[], Set[str]]) -> None:
        self._holds = holds
        self._listing = listing

    @cached_property
    def _all(self) -> Set[str]:
        return self._listing()

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and bool(self._holds(path))

    def __iter__(self) -> Iterator[str]:
        return iter(self._all)

    def __len__(self) -> int:
        return len(self._all)

    _from_iterable = frozenset  # what the set operators give


def walk(tree: Tree, folder: str) -> Iterator[str]:
    """The paths under a folder, listing no more of the tree than the caller goes on to use."""
    paths, pending = tree.paths(), [folder]
    while pending:
        folder = pending.pop()
        for name in tree.children(folder):
            path = child(folder, name)
            if path in paths:
                yield path
            else:
                pending.append(path)


def index_folders(paths: Iterable[str]) -> dict[str, set[str]]:
    folders: dict[str, set[str]] = {"": set()}
    for path in paths:
        folder, _, name = path.rpartition("/")
        while folder not in folders:
            folders[folder] = {name}
            folder, _, name = folder.rpartition("/")
        folders[folder].add(name)
    return folders


def decode_path(name: bytes) -> str:
    return name.decode(errors="surrogateescape")


def encode_path(path: str) -> bytes:
    return path.encode(errors="surrogateescape")


def path_problem(path: str) -> str | None:
    """Why no tree may hold this path, if there is a reason."""
    if len(path) > MAX_PATH_LENGTH:
        return f"is longer than {MAX_PATH_LENGTH} characters"
    parts = path.replace("\\", "/").split("/")
    if path.startswith("/") or ".." in parts:
        return "points outside the tree"
    if "\0" in path or "" in parts or "." in parts:
        return "is not a plain relative path"
    if not path.isascii():
        parts = [part.translate(_INVISIBLE) for part in parts]
    if any(part.rstrip(". ").lower() in (".git", "git~1") for part in parts):
        return "points into .git"
    return None


def child(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def folder_of(path: str) -> str:
    return path.rpartition("/")[0]


def name_of(path: str) -> str:
    return path.rpartition("/")[2]


def words_of(name: str) -> list[str]:
    """The parts of a file's name, between its dots, hyphens and underscores."""
    return name.replace("-", ".").replace("_", ".").split(".")


def and_above(folder: str) -> list[str]:
    """A folder and those that hold it, innermost first, down to the root."""
    return [folder, *parents(folder), ""] if folder else [""]


def parents(path: str) -> Iterator[str]:
    """The folders that hold a path, innermost first, without the root."""
    while path := folder_of(path):
        yield path


def follow_links(tree: Tree, path: str) -> str | None:
    """The path with every symbolic link in it replaced, or None if it leaves the tree or loops."""
    done: list[str] = []
    left = path.split("/")[::-1]
    followed = 0
    while left:
        part = left.pop()
        if part == "..":
            if not done:
                return None
            done.pop()
        elif part not in ("", "."):
            target = tree.link_target("/".join([*done, part]))
            if target is None:
                done.append(part)
                continue
            followed += 1
            if target.startswith("/") or followed > _MAX_LINKS:
                return None
            left += target.split("/")[::-1]
    return None if path.startswith("/") else "/".join(done)


def read_through_links(tree: Tree, path: str) -> bytes:
    """What `Tree.read` does with a path that is not one of its plain files."""
    real = follow_links(tree, path)
    if real is None or real == path:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
    return tree.read(real)


def check_size(path: str, size: int) -> None:
    if size > MAX_FILE_BYTES:
        raise SourceError(
            path, 1, f"{size:,} bytes is over the limit of {MAX_FILE_BYTES // 2**20} MiB for a file"
        )
