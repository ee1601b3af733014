"""Finds the layers that a tree's folders already keep."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Set
from graphlib import TopologicalSorter
from typing import NamedTuple

from driftgate.graph.digraph import Digraph
from driftgate.trees.paths import name_of, parents

# A few imports against a strong current are exceptions to a layering, not the lack of one.
_STRAY_RATIO = 5
_MAX_STRAY_TARGETS = 3
_MANIFESTS = ("package.json", "pyproject.toml")

Imports = Mapping[str, Collection[str]]
"""For each source file, the source files that it imports."""
Edge = tuple[str, str]


class Layering(NamedTuple):
    """The subfolders of one folder. Each folder's path ends in a slash, and the root is ""."""

    folder: str
    layers: list[list[str]]
    """From the top."""
    edges: Mapping[Edge, int]
    """How many imports lead from one subfolder to another."""
    exceptions: list[str]
    """Files that lower layers import today, and may go on importing."""


def find_layerings(imports: Imports, paths: Set[str]) -> Iterator[Layering]:
    """Looks at the root, and below it in each package, in the main subfolder, and wherever it found none."""
    manifests = (path for path in paths if name_of(path) in _MANIFESTS)
    with_packages = {folder for path in manifests for folder in parents(path)}
    pending = [("", list(imports))]
    for parent, files in pending:
        homes = {path: path[: end + 1] for path in files if (end := path.find("/", len(parent))) > 0}
        layering = _layering(parent, homes, imports)
        if layering:
            yield layering
        subfolders = defaultdict(list)
        for path, home in homes.items():
            subfolders[home].append(path)
        for home, inside in sorted(subfolders.items()):
            if not layering or home[:-1] in with_packages or 2 * len(inside) > len(files):
                pending.append((home, inside))


def _layering(folder: str, homes: Mapping[str, str], imports: Imports) -> Layering | None:
    crossings: dict[Edge, list[str]] = defaultdict(list)
    for path, home in homes.items():
        for target in imports[path]:
            if homes.get(target, home) != home:
                crossings[home, homes[target]].append(target)
    edges = Counter({edge: len(targets) for edge, targets in sorted(crossings.items())})
    strays = {
        edge
        for edge, targets in crossings.items()
        if len(targets) * _STRAY_RATIO <= edges[edge[::-1]] and len(set(targets)) <= _MAX_STRAY_TARGETS
    }
    heights = _heights(edges.keys() - strays)
    if not any(heights.values()):
        return None
    layers: list[list[str]] = [[] for _ in range(max(heights.values()) + 1)]
    for name in sorted(heights):
        layers[-1 - heights[name]].append(name)
    upward = [edge for edge in strays if heights[edge[0]] < heights[edge[1]]]
    reached = {target for edge in upward for target in crossings[edge]}
    # To allow a folder's entry point, or all its files, would open the whole folder to every layer.
    closed = {home for path, home in homes.items() if path not in reached}
    narrow = (path for path in reached if homes[path] in closed and not _is_entry_point(path, homes[path]))
    return Layering(folder, layers, edges, sorted(narrow))


def _is_entry_point(path: str, home: str) -> bool:
    return path.removeprefix(home).partition(".")[0] in ("index", "__init__")


def _heights(edges: Set[Edge]) -> dict[str, int]:
    """The longest way down from each folder. Folders that import each other stand at one height."""
    successors: dict[str, set[str]] = {name: set() for edge in edges for name in edge}
    for importer, imported in edges:
        successors[importer].add(imported)
    components = Digraph(lambda name: frozenset(successors[name])).components(successors)
    leaders = {name: min(members) for name, members in components.items()}
    below: dict[str, set[str]] = {leader: set() for leader in leaders.values()}
    for importer, imported in edges:
        below[leaders[importer]] |= {leaders[imported]} - {leaders[importer]}
    heights: dict[str, int] = {}
    for leader in TopologicalSorter(below).static_order():
        heights[leader] = max((heights[lower] + 1 for lower in below[leader]), default=0)
    return {name: heights[leader] for name, leader in leaders.items()}
