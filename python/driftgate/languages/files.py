"""The resolvers' view of a tree. It records every question, so the graph knows what a change affects.

A resolver may cache what it likes, as long as it learns of the tree only through `Files`.
"""

import posixpath
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import cached_property

from driftgate.memo import Memo
from driftgate.trees.paths import (
    MAX_PATH_LENGTH,
    child,
    folder_of,
    follow_links,
    name_of,
    parents,
    walk,
    words_of,
)
from driftgate.trees.tree import Tree

_SEARCHES_BEFORE_INDEXING = 6
"""A change asks for a few names, which are found sooner than all are indexed."""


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
        self._first_with_ending: dict[tuple[str, tuple[str, ...]], str] = {}
        self._by_stem = Memo(self._with_stem)
        self._by_folder_name = Memo(self._in_folders)
        self.asked: set[str] = set()
        """The questions so far, as `questions_about` spells them."""

    def file(self, path: str) -> str | None:
        """The real path of the file at this path, if there is one.

        Ask this of a file that becomes the import's target if it is there, and `exists` of any other:
        when a file that was found this way is deleted, only its importers are resolved again.
        """
        if path not in self._real_files:
            self._real_files[path] = self._find(path)
        return self._real_files[path]

    def first_file(self, stem: str, suffixes: Iterable[str]) -> str | None:
        for suffix in suffixes:
            if found := self.file(stem + suffix):
                return found
        return None

    def exists(self, path: str) -> bool:
        """Whether there is a file whose mere presence decides something, as `__init__.py` does."""
        real = self.file(path)
        if real:
            self.asked.add(real)
        return real is not None

    def is_folder(self, folder: str) -> bool:
        """Unlike `children`, this stays true while files come and go in the folder."""
        real = self.real_folder(folder)
        if real is None:
            return False
        self.asked.add(f"{real}/")
        return bool(self._tree.children(real))

    def named(self, stem: str) -> Sequence[str]:
        """The files anywhere whose name, up to its first dot, is `stem`."""
        self.asked.add(f"\tnamed {stem}")
        return self._by_stem[stem]

    def named_in(self, folder_name: str, stem: str) -> Sequence[str]:
        """Those of the files `named` so whose folder has this name."""
        self.asked.add(f"\tnamed {folder_name}/{stem}")
        return self._by_folder_name[stem].get(folder_name, ())

    def with_word(self, word: str) -> Sequence[str]:
        """The files anywhere that have this among the `words_of` their name."""
        self.asked.add(f"\tword {word}")
        return sorted(path for path in self._paths if word in path and word in words_of(name_of(path)))

    def under(self, folder: str) -> Sequence[str]:
        """The files in a folder, at any depth."""
        self.asked.add(f"\tunder {folder}")
        return sorted(walk(self._tree, folder))

    def holds_any(self, folder: str, endings: tuple[str, ...]) -> bool:
        """Whether a file under a folder has one of these endings. That stays true while one such is there."""
        key = folder, endings
        if key not in self._first_with_ending:
            found = (path for path in walk(self._tree, folder) if path.endswith(endings))
            self._first_with_ending[key] = min(found, default="")
        self.asked.add(self._first_with_ending[key] or f"\tunder {folder}")
        return bool(self._first_with_ending[key])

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

    def paths(self) -> Set[str]:
        return self._paths

    def read(self, path: str) -> bytes:
        self.asked.update((path, f"\tread {path}"))
        return self._tree.read(path)

    def link_target(self, path: str) -> str | None:
        return self._tree.link_target(path)

    def children(self, folder: str) -> Set[str]:
        if folder in self._listings:
            return self._listings[folder]
        real = self.real_folder(folder)
        if real != folder:
            return frozenset() if real is None else self.children(real)
        self.asked.add(f"\tlist {folder}")
        names = self._listings[folder] = self._tree.children(folder)
        return names

    def _find(self, path: str) -> str | None:
        folder, _, name = path.rpartition("/")
        real_folder = None if path.startswith("/") else self.real_folder(folder)
        if real_folder is None or name in ("", ".", ".."):
            return None
        if real_folder != folder:
            path = child(real_folder, name)
        if path not in self._paths:
            self.asked.add(path)
            return None
        if self._tree.link_target(path) is None:
            return path
        real = follow_links(self, path)
        return real if real and self.exists(real) else None

    def _in_folders(self, stem: str) -> dict[str, list[str]]:
        by_folder_name = defaultdict(list)
        for path in self._by_stem[stem]:
            by_folder_name[name_of(folder_of(path))].append(path)
        return by_folder_name

    def _with_stem(self, stem: str) -> Sequence[str]:
        if len(self._by_stem) < _SEARCHES_BEFORE_INDEXING:
            return sorted([path for path in self._paths if stem in path and _stem(path) == stem])
        return sorted(self._stem_index.get(stem, ()))

    @cached_property
    def _stem_index(self) -> dict[str, list[str]]:
        by_stem = defaultdict(list)
        for path in self._paths:
            by_stem[_stem(path)].append(path)
        return by_stem


def questions_about(path: str, is_folder: bool = False) -> Iterator[str]:
    """The questions whose answers change when a file or a folder appears or disappears."""
    yield f"\tlist {folder_of(path)}"
    if is_folder:
        yield f"{path}/"
    else:
        yield from (path, f"\tnamed {_stem(path)}", f"\tnamed {name_of(folder_of(path))}/{_stem(path)}")
        yield from (f"\tword {word}" for word in words_of(name_of(path)))
        yield from (f"\tunder {folder}" for folder in ("", *parents(path)))


def question_about_contents(path: str) -> str:
    return f"\tread {path}"


def _stem(path: str) -> str:
    return path.rpartition("/")[2].partition(".")[0]
