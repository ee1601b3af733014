"""Which rules govern a file, what it may import, and how it reaches another."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from driftgate.check.inspection.loaded import Loaded, graph_for
from driftgate.errors import InputError, SourceError
from driftgate.graph.digraph import Digraph
from driftgate.graph.import_graph import ImportGraph
from driftgate.languages import language_of
from driftgate.languages.imports import Import
from driftgate.languages.lines import lines_of
from driftgate.languages.target import Target
from driftgate.rules.rule import Rule
from driftgate.trees.paths import and_above, child, folder_of, walk


class GoverningRule(NamedTuple):
    """A rule, as it bears on one file."""

    id: str
    file: str
    """The rule file that has it."""
    level: str
    is_prose: bool
    description: str
    why: str


class PackageBan(NamedTuple):
    """The packages that one rule forbids to a file. One rule's exception does not lift another's ban."""

    rule: str
    forbidden: Sequence[str]
    """`*` stands for all."""
    allowed: Sequence[str]


class Explanation(NamedTuple):
    """What the rules ask of one file. Paths start at the root, and a folder's ends in a slash."""

    path: str
    exists: bool
    rules: Sequence[GoverningRule]
    may_import: Sequence[str]
    """Files and whole folders, in the file's language. A rule on cycles may still forbid one."""
    must_not_import: Sequence[str]
    package_bans: Sequence[PackageBan]


class Step(NamedTuple):
    """One import."""

    path: str
    line: int
    target: str
    kinds: tuple[str, ...]


class Route(NamedTuple):
    """How one file or folder reaches another."""

    start: str
    end: str
    steps: Sequence[Step]
    """A shortest chain of imports. Empty if there is none."""
    forbidden_by: Sequence[str]
    """The rules that a direct import would break."""


def explain_file(loaded: Sequence[Loaded], path: str) -> Explanation:
    """The file need not exist."""
    graph = graph_for(loaded, path)
    if path not in graph.tree.paths() and (not path or graph.tree.children(path)):
        raise InputError(f"{path or '.'}: is a folder. Name a file in it, which need not exist yet.")
    language = language_of(path)
    sources = [
        each for each in graph.sources(graph.tree.paths()) if each != path and language_of(each) is language
    ]
    governing: list[GoverningRule] = []
    closed: set[str] = set()
    bans: list[PackageBan] = []
    for file, analysis in loaded:
        for rule in _governing((*analysis.rules.rules, *analysis.rules.prose), path):
            is_prose = rule in analysis.rules.prose
            governing.append(GoverningRule(rule.id, file, rule.level, is_prose, rule.describe(), rule.why))
            if rule.applies_to(path):
                closed |= rule.closed_to(analysis.graph, path, sources)
                breach = rule.breach(path)
                packages = [name for each in breach.modules for name in each.packages]
                if packages and breach.way == "import":
                    bans.append(PackageBan(rule.id, packages, breach.allowed.packages))
                    closed.update(_in_banned_packages(analysis.graph, rule, path, sources))
        for rule in analysis.rules.rules:
            closed |= rule.closed_by_importers(analysis.graph, path, sources)
    return Explanation(
        path,
        path in graph.tree.paths(),
        governing,
        _as_folders(set(sources) - closed, sources),
        _as_folders(closed, [*sources, path]),
        bans,
    )


def find_route(loaded: Sequence[Loaded], start: str, end: str) -> Route:
    """Each path is a file, or a folder that stands for its files. The first file need not exist."""
    graph = graph_for(loaded, start)
    starts, ends = (sorted(walk(graph.tree, path)) or [path] for path in (start, end))
    if ends[0] not in graph.tree.paths():
        raise InputError(f"{end}: no such file or folder in the project")
    unreadable = graph.file(start).unreadable
    if unreadable:
        raise SourceError(unreadable.path, unreadable.line, unreadable.problem)
    starts = sorted(set(starts) - set(ends)) or starts
    imports = Digraph(lambda path: _imported(graph, path), graph.load)
    imports.reach(starts)
    chain: list[str] = []
    levels: list[set[str]] = []
    for level in imports.levels_towards(ends):
        levels.append(level)
        first = next((path for path in starts if not level.isdisjoint(imports.successors[path])), None)
        if first:
            chain = [first, *(imports.shortest_path(min(level & imports.successors[first]), levels) or ())]
            break
    pair = (chain[0], chain[-1]) if chain else (starts[0], ends[0])
    forbidding = (
        rule.id
        for _, analysis in loaded
        for rule in _governing(analysis.rules.rules, pair[0])
        if rule.applies_to(pair[0]) and rule.closed_to(analysis.graph, pair[0], [pair[1]])
    )
    steps = [_step(graph, path, target) for path, target in pairwise(chain)]
    return Route(start, end, steps, list(dict.fromkeys(forbidding)))


def _governing(rules: Iterable[Rule], path: str) -> Iterator[Rule]:
    """Those that ask something of the file, and those that protect it."""
    for rule in rules:
        if (language_of(path) or not rule.reads_imports) and (
            rule.applies_to(path) or rule.files.governs(path)
        ):
            yield rule


def _in_banned_packages(graph: ImportGraph, rule: Rule, path: str, sources: Iterable[str]) -> Iterator[str]:
    """A rule may name the project's own files as a package, and in Python no spelling gets round that."""
    syntax = lines_of(path)
    for source in sources:
        for specifier in syntax.specifiers_of(path, source)[-1:] if syntax else ():
            with suppress(SourceError):
                targets = graph.resolve(path, Import(specifier, 1, "import"))
                named = (each for each in targets if each.name == source)
                is_banned = any(rule.forbids(path, each) for each in named)
                if is_banned and not rule.forbids(path, Target("module", source)):
                    yield source


def _imported(graph: ImportGraph, path: str) -> set[str]:
    return {
        each.name
        for each in graph.file(path).targets
        if each.kind in ("module", "asset") and not each.is_guess
    }


def _step(graph: ImportGraph, path: str, target: str) -> Step:
    origins = (
        origin for origin, targets in graph.file(path).edges if any(each.name == target for each in targets)
    )
    origin = next(origins)
    return Step(path, origin.line, target, origin.kinds)


def _as_folders(chosen: Set[str], everything: Iterable[str]) -> list[str]:
    """The chosen files, with each folder that holds only such files in their place. Largest first."""
    mixed = Counter(
        folder for path in everything if path not in chosen for folder in and_above(folder_of(path))
    )
    sizes = Counter[str]()
    for path in chosen:
        whole = [folder for folder in and_above(folder_of(path)) if folder and not mixed[folder]]
        sizes[child(whole[-1], "") if whole else path] += 1
    return sorted(sizes, key=lambda name: (-sizes[name], name))
