"""Finds the files whose imports lead elsewhere after a change that did not touch them.

A new or deleted file can only redirect an import that spells its name, unless a configuration file
or a link spells it instead. Searching for that name is far cheaper than scanning.
"""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from driftgate.engine.snapshot import ChangedSnapshot, Snapshot
from driftgate.errors import InputError, SourceError
from driftgate.graph.parallel import on_every_core
from driftgate.languages import PYTHON_SUFFIXES
from driftgate.languages.resolver import configures
from driftgate.memo import Memo
from driftgate.trees.paths import encode_path, folder_of, name_of, parents
from driftgate.trees.tree import Tree


class _Trace(NamedTuple):
    """What a redirected import must have: one of these names, or an importer in one of these folders."""

    names: set[str]
    folders: tuple[str, ...]


class Ripple:
    def __init__(self, base: Snapshot) -> None:
        self._base = base
        self._spelled = Memo(self._spell_imports)

    def redirected(self, after: ChangedSnapshot, causes: Iterable[str], among: Iterable[str]) -> set[str]:
        """The untouched files `among` those given that the paths in `causes` have redirected."""
        trace = None if after.changes_links() else self._trace(after.tree, causes)
        if trace and not trace.names:
            return set()
        suspects, scanned = sorted(set(among) - after.touched), self._base.imports

        def differing(paths: Iterable[str], spells: Callable[[str, _Trace], bool]) -> list[str]:
            return [
                path for path in paths if (not trace or spells(path, trace)) and self._differs(path, after)
            ]

        unscanned = [path for path in suspects if path not in scanned]
        return {
            *differing(filter(scanned.__contains__, suspects), self._imports_spell),
            *on_every_core(lambda paths: differing(paths, self._text_spells), unscanned),
        }

    def _differs(self, path: str, after: Snapshot) -> bool:
        try:
            return self._base.links(path) != after.links(path)
        except InputError:
            return True  # It fails again if a rule needs it.

    def _trace(self, after: Tree, causes: Iterable[str]) -> _Trace | None:
        """None if any import may be redirected."""
        before = self._base.tree
        names, folders = set(), []
        for path in causes:
            folder, _, name = path.rpartition("/")
            stem = name.partition(".")[0]
            if _is_always_read(path) or stem == "__init__":
                return None
            if stem == "index":
                if self._is_near_configuration(folder):
                    return None
                stem = name_of(folder)
                folders.append(f"{folder}/")
            names.add(stem.lower())
            names.update(name_of(each).lower() for each in _new_or_lost_folders(before, after, path))
        # A folder named src is a Python root, which no import spells.
        if any(name == "src" or not name.isascii() or self._is_configured(name) for name in names):
            return None
        return _Trace(names, tuple(folders))

    def _is_near_configuration(self, folder: str) -> bool:
        """A package's own index is reached by the package's name."""
        near = {folder, folder_of(folder)}
        return not folder or any(
            _is_always_read(name) for each in near for name in self._base.tree.children(each)
        )

    def _is_configured(self, name: str) -> bool:
        words = self._configured_words
        return words is None or words.issuperset(re.findall(rb"\w+", name.encode()))

    @cached_property
    def _configured_words(self) -> set[bytes] | None:
        """The words in whatever can map one name to another. None if a wildcard stands for part of a name."""
        text = b"\n".join(self._mappings()).lower()
        if re.search(rb'[\w-]\*[^"]*"\s*[],}]|\*[\w-][^"]*"\s*[],}]', text):
            return None
        return set(re.findall(rb"\w+", text))

    def _mappings(self) -> Iterator[bytes]:
        tree = self._base.tree
        for path in tree.paths():
            if (target := tree.link_target(path)) is not None:
                yield encode_path(target)
            elif configures(path):
                try:
                    text = tree.read(path)
                except (InputError, OSError):
                    continue
                if _is_always_read(path) or b'"compilerOptions"' in text or b'"extends"' in text:
                    yield text

    def _imports_spell(self, path: str, trace: _Trace) -> bool:
        return path.startswith(trace.folders) or any(map(self._spelled[path].__contains__, trace.names))

    def _text_spells(self, path: str, trace: _Trace) -> bool:
        """An escape that stands for another character may spell anything."""
        if path.startswith(trace.folders):
            return True
        try:
            source = self._base.read(path)
        except SourceError:
            return True
        if b"\\" in source:
            if re.search(rb"\\[xuUN0-7\r\n\xe2]", source):
                return True
            source = source.replace(b"\\", b"")
        source = source.lower()
        return any(name.encode() in source for name in trace.names)

    def _spell_imports(self, path: str) -> str:
        return " ".join(
            word for each in self._base.imports[path] for word in (each.specifier, *each.names)
        ).lower()


def is_plain_addition(after: ChangedSnapshot, path: str) -> bool:
    """Whether the only imports that this path can redirect are redirected to it."""
    before = after.base.tree
    if path in before.paths() or configures(path) or after.tree.link_target(path) is not None:
        return False
    if path.endswith(PYTHON_SUFFIXES):
        return "__init__." not in path and not _new_or_lost_folders(before, after.tree, path)
    return True


def _new_or_lost_folders(before: Tree, after: Tree, path: str) -> Collection[str]:
    return [each for each in parents(path) if not before.children(each) or not after.children(each)]


def _is_always_read(path: str) -> bool:
    """Other JSON files configure nothing unless one of these names them."""
    name = name_of(path)
    is_named = name == "package.json" or name.startswith(("tsconfig", "jsconfig"))
    return configures(path) and (is_named or not name.endswith(".json"))
