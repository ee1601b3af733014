"""The part of a repository that its rules need, with secrets masked. A study gets published."""

from collections.abc import Collection, Set
from contextlib import suppress
from functools import lru_cache

from driftgate.errors import SourceError
from driftgate.graph.import_graph import ImportGraph
from driftgate.languages import PYTHON_SUFFIXES, SOURCE_SUFFIXES, Import
from driftgate.records.secret_signs import holds_secrets
from driftgate.records.secrets import WITHHELD, mask_secrets
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.globs import EVERYTHING
from driftgate.trees.memory import MemoryTree
from driftgate.trees.tree import Tree


def needed_files(rules: RuleSet, tree: Tree, among: Set[str] | None = None) -> dict[str, bool]:
    """Each path, and whether its content is needed too. Of an imported image, only the name matters.

    They are the sources that a rule governs or names, what those import, and the settings that were read
    to find that out. With `among`, only those sources and what they need are looked for.
    """
    graph = ImportGraph(tree, rules.graph_options(tree))
    sources = graph.sources(rules.universe.select(tree.paths() if among is None else among))
    found = named_sources(rules, sources)
    follows_chains = any(rule.uses_graph for rule in rules.rules)
    level = set(found) if follows_chains else _governed(rules, found)
    while level:
        graph.load(level)
        imported = {target for path in level for target in _imported(graph, path)} - found
        found |= imported
        level = set(graph.sources(imported)) if follows_chains else set()
    settings = graph.configuration()
    return {path: path.endswith(SOURCE_SUFFIXES) or settings.get(path, False) for path in (*found, *settings)}


def named_sources(rules: RuleSet, sources: list[str]) -> set[str]:
    """Those that a rule governs, forbids or allows, or that a blueprint has scanned."""
    if rules.universe is not EVERYTHING:
        return set(rules.universe.select(sources))
    lists = (
        globs for rule in rules.rules for key, globs in rule.named_globs() if key not in ("in", "except")
    )
    return _governed(rules, sources).union(*(globs.select(sources) for globs in lists))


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
    return {path for rule in (*rules.rules, *rules.prose) for path in sources if rule.applies_to(path)}


def _imported(graph: ImportGraph, path: str) -> list[str]:
    # An unreadable file is refused later, if a rule has to read it.
    with suppress(SourceError):
        # Looking for a name that is nowhere opens the settings that a later import would need.
        for specifier in ("absent_module",) if path.endswith(PYTHON_SUFFIXES) else ("absent", "./absent"):
            graph.resolve(path, Import(specifier, 1, "import"))
    return [target.name for target in graph.file(path).targets if target.kind in ("module", "asset")]
