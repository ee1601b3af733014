"""A project's folders, with the imports and the violations between them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from driftgate.check.inspection.loaded import Loaded, graph_for
from driftgate.check.proposing.containers import Layout
from driftgate.errors import InputError
from driftgate.rules.finding import VIOLATION, WARN, Finding
from driftgate.trees.paths import child

_MOST_NODES = 30
_LARGEST_SHARE = 0.4
"""A folder with more of the files than this is drawn as its subfolders."""
_MOST_LOOSE_FILES = 4
_PACKAGE = "package:"


class Node(NamedTuple):
    """A folder (`a/`), a folder's own files (`a/*`), one file, or a package that a rule forbids."""

    name: str
    files: int
    """None but a package has 0."""
    violations: int
    """Those that are on no arrow."""


class Arrow(NamedTuple):
    """The imports from one node to another. Several of one file by another count once."""

    source: str
    target: str
    imports: int
    violations: int
    rules: tuple[str, ...]
    """Those that are broken."""


class FolderGraph(NamedTuple):
    nodes: Sequence[Node]
    arrows: Sequence[Arrow]
    unreadable: Sequence[str]
    """Files whose imports are missing from it."""


def folder_graph(loaded: Sequence[Loaded], folder: str, depth: int | None) -> FolderGraph:
    """Without a `depth`, large folders are opened, and so are those with violations inside."""
    start, graph = child(folder, ""), graph_for(loaded, folder)
    paths = [path.removeprefix(start) for path in graph.tree.paths() if path.startswith(start)]
    sources = [path.removeprefix(start) for path in graph.sources(start + path for path in paths)]
    if not sources:
        raise InputError(f"{folder or '.'}: is no folder with TypeScript, JavaScript or Python in it")
    found = (finding for each in loaded for finding in each.analysis.findings())
    broken = [each for each in found if each.kind in (VIOLATION, WARN) and each.path.startswith(start)]
    offences = [(each.path, _first_target(each), each.rule) for each in broken]
    files = {start + path for path in Layout(paths, sources).code} | {each.path for each in broken}
    files |= {
        target for _, target, _ in offences if target.startswith(start) and target in graph.tree.paths()
    }
    homes = _homes(start, files, {(path, target) for path, target, _ in offences}, depth)

    graphs = {path: graph_for(loaded, path) for path in files}
    for each in set(graphs.values()):
        each.load(path for path in files if graphs[path] is each)
    imports = Counter(
        (homes[path], homes[target]) for path in files for target in graphs[path].file(path).modules & files
    )
    rules, inside = defaultdict[tuple[str, str], list[str]](list), Counter[str]()
    for path, target, rule in offences:
        if target and homes.get(target) != homes[path]:
            rules[homes[path], homes.get(target, target)].append(rule)
        else:
            inside[homes[path]] += 1
    arrows = [
        Arrow(*pair, imports[pair] or len(rules[pair]), len(rules[pair]), tuple(sorted(set(rules[pair]))))
        for pair in sorted(imports.keys() | rules.keys())
        if pair[0] != pair[1]
    ]
    sizes = Counter(homes.values())
    # A loose file that nothing connects, such as a tool's settings, is clutter.
    kept = {name for name in sizes if name.endswith("/") or inside[name] or not arrows}
    names = sorted(kept.union(*(arrow[:2] for arrow in arrows)))
    unreadable = sorted(path for path in files if graphs[path].file(path).unreadable)
    return FolderGraph([Node(name, sizes[name], inside[name]) for name in names], arrows, unreadable)


def _first_target(finding: Finding) -> str:
    """What the offending import itself leads to. A chain of files goes on from there."""
    if finding.chain[:1] == (finding.path,) and finding.chain[1:]:
        return finding.chain[1]
    return finding.target or (finding.subject if finding.subject.startswith(_PACKAGE) else "")


def _homes(start: str, files: Set[str], offences: Set[tuple[str, str]], depth: int | None) -> dict[str, str]:
    """The node of each file."""
    nodes = _opened(start, sorted(files), is_alone=depth is None)
    for _ in range(depth - 1) if depth else ():
        opened = [
            _opened(name, own) if _has_subfolders(name, own) else {name: own} for name, own in nodes.items()
        ]
        nodes = {name: own for each in opened for name, own in each.items()}
    while depth is None:
        fitting = (
            (name, parts)
            for name, parts in _worth_opening(nodes, offences)
            if len(nodes) + len(parts) <= _MOST_NODES
        )
        name, parts = next(fitting, ("", {}))
        if not parts:
            break
        nodes = {each: own for each, own in nodes.items() if each != name} | parts
    return {path: name for name, own in nodes.items() for path in own}


def _worth_opening(
    nodes: Mapping[str, list[str]], offences: Set[tuple[str, str]]
) -> Iterator[tuple[str, dict[str, list[str]]]]:
    homes = {path: name for name, own in nodes.items() for path in own}
    hiding = {homes[path] for path, target in offences if homes.get(target) == homes[path]}
    for name, own in sorted(nodes.items(), key=lambda node: (-len(node[1]), node[0])):
        is_large = len(own) > _LARGEST_SHARE * len(homes) and _has_subfolders(name, own)
        if name.endswith("/") and (
            len(nodes) == 1 or is_large or (name in hiding and _has_subfolders(name, own))
        ):
            yield name, _opened(name, own, is_alone=len(nodes) == 1)


def _has_subfolders(name: str, files: Sequence[str]) -> bool:
    return name.endswith("/") and any("/" in path[len(name) :] for path in files)


def _opened(folder: str, files: Sequence[str], is_alone: bool = False) -> dict[str, list[str]]:
    """A folder's subfolders and files. Many files are one node, unless there is nothing else to draw."""
    nodes = defaultdict[str, list[str]](list)
    for path in files:
        nodes[path[: path.find("/", len(folder)) + 1] or path].append(path)
    loose = [name for name in nodes if not name.endswith("/")]
    if len(loose) > (_MOST_NODES - 1 if is_alone and len(loose) == len(nodes) else _MOST_LOOSE_FILES):
        return {name: own for name, own in nodes.items() if name.endswith("/")} | {f"{folder}*": loose}
    return nodes
