"""The part of a repository that its rules need, with secrets masked. A study gets published."""

from collections.abc import Collection, Iterator, Set
from contextlib import suppress
from functools import lru_cache
from itertools import islice

from driftgate.errors import SourceError
from driftgate.graph.import_graph import ImportGraph
from driftgate.languages import SOURCE_SUFFIXES
from driftgate.languages.imports import Import
from driftgate.languages.lines import lines_of
from driftgate.languages.target import Target
from driftgate.records.secret_signs import holds_secrets
from driftgate.records.secrets import WITHHELD, mask_secrets
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.globs import EVERYTHING
from driftgate.trees.memory import MemoryTree
from driftgate.trees.paths import child, folder_of
from driftgate.trees.tree import Tree

_FORBIDDEN_FILES_TAKEN = 8


def needed_files(rules: RuleSet, tree: Tree, among: Set[str] | None = None) -> dict[str, bool]:
    """Each path, and whether its content is needed too. Of an imported image, only the name matters.

    They are the sources that a rule governs or names, what those import, and the settings that were read
    to find that out. With `among`, only those sources and what they need are looked for.
    """
    graph = ImportGraph(tree, rules.graph_options(tree))
    sources = graph.sources(rules.universe.select(tree.paths() if among is None else among))
    found = named_sources(rules, sources)
    found.update(_forbidden_unnamed(rules, sources, frozenset(found)) if among is None else ())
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


def _forbidden_unnamed(rules: RuleSet, sources: list[str], named: Set[str]) -> Iterator[str]:
    """An allow-list forbids files without naming them. A few are taken, so that it can be broken."""
    for rule in rules.rules:
        importers = {rule.breach(path): path for path in sorted(named) if rule.applies_to(path)}
        for importer in (path for breach, path in importers.items() if breach.way == "import"):
            if not any(rule.forbids(importer, Target("module", path)) for path in named):
                alike = (path for path in sorted(sources) if lines_of(path) is lines_of(importer))
                forbidden = (path for path in alike if rule.forbids(importer, Target("module", path)))
                yield from islice(forbidden, _FORBIDDEN_FILES_TAKEN)


def _imported(graph: ImportGraph, path: str) -> list[str]:
    # An unreadable file is refused later, if a rule has to read it.
    with suppress(SourceError):
        # Looking for a name that is nowhere opens the settings that a later import would need.
        syntax = lines_of(path)
        beside = syntax.specifiers_of(path, child(folder_of(path), "absent_module")) if syntax else []
        for specifier in ("absent_module", *beside):
            graph.resolve(path, Import(specifier, 1, "import"))
    return [target.name for target in graph.file(path).targets if target.kind in ("module", "asset")]
