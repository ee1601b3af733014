"""The part of a repository that its rules need, with secrets masked. A study gets published."""

from collections.abc import Collection, Iterator, Set
from contextlib import suppress
from functools import lru_cache

from driftgate.engine.snapshot import Snapshot
from driftgate.errors import SourceError
from driftgate.languages import PYTHON_SUFFIXES, SOURCE_SUFFIXES, Import
from driftgate.languages.resolver import configures
from driftgate.records.secret_signs import holds_secrets
from driftgate.records.secrets import WITHHELD, mask_secrets
from driftgate.rules.model import CycleRule, ImportRule, LayerRule, RuleSet
from driftgate.rules.unmatched import find_witnesses
from driftgate.trees.globs import Globs
from driftgate.trees.memory import MemoryTree
from driftgate.trees.tree import Tree


def needed_files(rules: RuleSet, tree: Tree, among: Set[str] | None = None) -> dict[str, bool]:
    """Each path, and whether its content is needed too. Of an imported image, only the name matters.

    They are the sources that a rule governs or names, what those import, and the settings that were read
    to find that out. With `among`, only those sources and what they need are looked for.
    """
    watched = _Watched(tree)
    snapshot = Snapshot(watched, rules.extraction)
    candidates = snapshot.files() if among is None else among
    sources = sorted(path for path in candidates if path.endswith(SOURCE_SUFFIXES))
    named = named_sources(rules, sources)
    follows_chains = any(
        isinstance(rule, CycleRule) or (isinstance(rule, ImportRule) and rule.transitive)
        for rule in rules.rules
    )
    found = set(named)
    level = named if follows_chains or rules.extraction else _governed(rules, named)
    while level:
        snapshot.prefetch(level)
        imported = {target for path in level for target in _imported(snapshot, path)} - found
        found |= imported
        level = {path for path in imported if follows_chains and path.endswith(SOURCE_SUFFIXES)}

    settings = {path for path in watched.opened if configures(path)}
    found |= settings | watched.found
    if not rules.extraction and among is None:
        # A glob that matched nothing in the study would be refused.
        found |= find_witnesses(rules, SOURCE_SUFFIXES, [*sorted(found), *sorted(tree.paths())])
    return {path: path.endswith(SOURCE_SUFFIXES) or path in settings for path in found}


def named_sources(rules: RuleSet, sources: list[str]) -> set[str]:
    """Those that a rule governs, forbids or allows, or that a blueprint has scanned."""
    return set(rules.extraction.paths.select(sources) if rules.extraction else _named(rules, sources))


def masked_tree(tree: Tree, needed: dict[str, bool]) -> MemoryTree:
    present = (path for path in sorted(needed) if path in tree.paths() and tree.link_target(path) is None)
    return MemoryTree({path: masked(tree.read(path), path) if needed[path] else b"" for path in present})


@lru_cache(maxsize=20_000)
def masked(data: bytes, path: str = "") -> bytes:
    """A file without its secrets. Remembered, since most files are the same in every commit."""
    if holds_secrets(path):
        return WITHHELD
    return mask_secrets(data.decode(errors="surrogateescape"), path).encode(errors="surrogateescape")


def merged(*needs: dict[str, bool]) -> dict[str, bool]:
    return {path: any(each.get(path) for each in needs) for own in needs for path in own}


def _governed(rules: RuleSet, sources: Collection[str]) -> set[str]:
    paths: set[str] = set()
    for rule in (*rules.rules, *rules.prose):
        governed = rule.files.select(sources)
        if isinstance(rule, LayerRule):
            governed = (path for path in governed if any(layer.matches(path) for layer in rule.layers))
        paths.update(governed)
    return paths


def _named(rules: RuleSet, sources: list[str]) -> Iterator[str]:
    yield from _governed(rules, sources)
    for rule in rules.rules:
        globs: list[Globs] = []
        if isinstance(rule, ImportRule):
            globs = [rule.forbidden.paths, rule.allowed.paths]
        elif isinstance(rule, LayerRule):
            globs = [*rule.layers, rule.allowed.paths]
        for each in globs:
            yield from each.select(sources)


def _imported(snapshot: Snapshot, path: str) -> list[str]:
    # An unreadable file is refused later, if a rule has to read it.
    with suppress(SourceError):
        # Looking for a name that is nowhere opens the settings that a later import would need.
        for specifier in ("absent_module",) if path.endswith(PYTHON_SUFFIXES) else ("absent", "./absent"):
            snapshot.resolver.resolve(path, Import(specifier, 1, "import"))
        return [each.name for link in snapshot.links(path) for each in link.targets if each.kind == "module"]
    return []


class _Watched:
    """A tree that notes which files were read, and which were found that mark a Python package or project."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.found: set[str] = set()
        self.opened: set[str] = set()

    def paths(self) -> Set[str]:
        return self._tree.paths()

    def children(self, folder: str) -> Set[str]:
        return self._tree.children(folder)

    def read(self, path: str) -> bytes:
        data = self._tree.read(path)
        self.opened.add(path)
        return data

    def link_target(self, path: str) -> str | None:
        if path.endswith(("__init__.py", "setup.py")) and path in self.paths():
            self.found.add(path)
        return self._tree.link_target(path)
