"""`forbid_cycles`: imports must not lead back, between files or between groups of them.

A cycle of files may pass through any file that `except` does not name. One of groups counts only the
imports between governed files.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import filterfalse, islice
from os.path import commonprefix

from driftgate.errors import SourceError
from driftgate.graph.digraph import Digraph
from driftgate.graph.import_graph import GraphChange, ImportGraph
from driftgate.graph.source_file import Edge
from driftgate.languages import LANGUAGES, is_index
from driftgate.memo import Memo
from driftgate.rules import keys
from driftgate.rules.breach import Breach
from driftgate.rules.chains import shortened
from driftgate.rules.finding import UNVERIFIED, VIOLATION, WAIVER, Finding
from driftgate.rules.groups import group_of
from driftgate.rules.imports import FILTER_KEYS, ImportRule, import_fields
from driftgate.rules.keys import Key
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable
from driftgate.rules.waivers import split_waived
from driftgate.trees.globs import Globs
from driftgate.trees.paths import and_above, child, folder_of, name_of

KEYS = {**FILTER_KEYS, "forbid_cycles": Key(keys.demand), "count_declared": Key(keys.switch())}

# Showing a shortest way round for every import of a huge knot would take quadratic time.
_LONGEST_SEARCH = 100
_WIDEST_SEARCH = 2_000
_MANIFESTS = {name: language for language in LANGUAGES for name in language.manifests}


class _Cycles(ImportRule):
    def imports_of(self, graph: ImportGraph, path: str) -> tuple[Mapping[str, int], Mapping[str, int]]:
        """The files that this one loads, each with the first line that does; then those that are waived."""
        counted, waived = split_waived(graph, self, path, self.filter.seen(graph.file(path)))
        return self._first_lines(counted), self._first_lines(waived)

    def breach(self, path: str) -> Breach:
        return Breach("cycle")

    def _first_lines(self, edges: list[Edge]) -> dict[str, int]:
        return {
            target.name: origin.line
            for origin, targets in reversed(edges)
            for target in targets
            if target.kind == "module" and not target.is_guess and not self.is_excepted[target.name]
        }

    @cached_property
    def is_excepted(self) -> Mapping[str, object]:
        return Memo(self.files.exclude.matches)


class FileCycles(_Cycles):
    finds_file_cycles = True

    def describe(self) -> str:
        return f"{self.files} must not be part of an import cycle.{self.filter}"

    def check_graph(self, graph: ImportGraph, paths: Sequence[str]) -> Iterator[Finding]:
        digraph = self._digraph(graph)
        components = digraph.components(paths)
        for path in paths:
            if components[path].isdisjoint(digraph.successors[path]) and not graph.file(path).mentions_waiver:
                continue
            counted, waived = self.imports_of(graph, path)
            cyclic = {target: line for target, line in counted.items() if target in components[path]}
            cyclic |= {target: line for target, line in waived.items() if path in digraph.reach([target])}
            yield from (self.finding(path, line, "", target=target) for target, line in cyclic.items())
        unread = graph.memo.get((self, "unread"))
        for path in sorted(unread & digraph.reach(paths)) if unread else ():
            yield self.finding(path, 1, "cannot be read, and so may hide a cycle", kind=UNVERIFIED)

    def suspects(self, change: GraphChange, rewired: Set[str]) -> Collection[str]:
        """A new cycle has an import that is new, and it leads back."""
        before, after = self._digraph(change.before), self._digraph(change.after)
        suspects: set[str] = set()
        for path in sorted(rewired):
            if path in after.reach(after.successors[path] - before.successors[path]):
                component = after.components([path])[path]
                suspects |= {path} if component <= before.components([path])[path] else component
        return suspects

    def explain(self, graph: ImportGraph, finding: Finding) -> Finding:
        if finding.kind not in (VIOLATION, WAIVER):
            return super().explain(graph, finding)
        digraph = self._digraph(graph)
        way_back = digraph.shortest_path(finding.target, self._levels_towards(graph, finding))
        chain = shortened((finding.path, *(way_back or [finding.target])))
        if way_back:
            problem = f"is part of an import cycle: {' -> '.join(chain)}"
        else:
            size = len(digraph.components([finding.path])[finding.path])
            problem = f"imports {finding.target}, in a cycle among {size:,} files"
        return super().explain(graph, finding._replace(message=problem, chain=chain))

    def _levels_towards(self, graph: ImportGraph, finding: Finding) -> list[set[str]]:
        """One file's findings are explained in a row, and share this search."""
        path, digraph = finding.path, self._digraph(graph)
        last = graph.memo.get((self, "search"))
        if last and last[0] == (path, finding.kind):
            return list(last[1])
        imported = graph.file(path).modules
        if finding.kind == WAIVER:
            searched = digraph.among(digraph.reach(imported))
        else:
            searched = digraph.component_of(path)
        levels, size, wanted = [], 0, searched.successors.keys() & imported
        for level in islice(searched.levels_towards([path]), _LONGEST_SEARCH + 1):
            levels.append(level)
            size += len(level)
            wanted -= level
            # The next level is the widest yet, and of it only the wanted files matter.
            if not any(map(level.isdisjoint, map(digraph.successors.__getitem__, wanted))):
                levels.append(wanted)
                break
            if size > _WIDEST_SEARCH:
                break
        graph.memo[self, "search"] = (path, finding.kind), levels
        return levels

    def _digraph(self, graph: ImportGraph) -> Digraph:
        if self not in graph.memo:
            graph.memo[self] = Digraph(partial(self._steps, graph), graph.load)
        digraph: Digraph = graph.memo[self]
        return digraph

    def _steps(self, graph: ImportGraph, path: str) -> Set[str]:
        file = graph.file(path)
        if file.unreadable and not self.files.governs(path):
            graph.memo.setdefault((self, "unread"), set()).add(path)
        if self.filter or file.mentions_waiver:
            if self not in file.memo:
                file.memo[self] = frozenset(self.imports_of(graph, path)[0])
            steps: Set[str] = file.memo[self]
            return steps
        if self.files.exclude:
            return frozenset(filterfalse(self.is_excepted.__getitem__, file.modules))
        return file.modules


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class GroupCycles(_Cycles):
    """No group of files may lead back to itself."""

    between: str | tuple[Globs, ...]
    """A list of groups, or the word for `folders` or `packages`."""
    counts_declared: bool = False
    """Whether a package.json that lists another group's package leads there, as an import does."""

    def describe(self) -> str:
        groups = self.between if isinstance(self.between, str) else " | ".join(map(str, self.between))
        declared = " What a package.json lists counts as imported." if self.counts_declared else ""
        return f"{self.files} must not form an import cycle between {groups}.{declared}{self.filter}"

    def check_graph(self, graph: ImportGraph, paths: Sequence[str]) -> Iterator[Finding]:
        governed = self.subjects(graph, graph.tree.paths())
        graph.load(governed)
        crossings = {path: self._crossings(graph, path) for path in governed}
        successors = defaultdict[str, set[str]](set)
        for own in crossings.values():
            for _, _, source, destination, is_waived in own:
                successors[source].update(() if is_waived else [destination])
        for manifest, listed in self._declared(graph):
            groups = self._groups(graph, manifest, listed)
            if groups:
                successors[groups[0]].add(groups[1])
        digraph = Digraph(lambda group: successors.get(group, set()))
        components = digraph.components(list(successors))
        for path in paths:
            for target, line, source, destination, is_waived in crossings[path]:
                if destination in components[source] or (
                    is_waived and source in digraph.reach([destination])
                ):
                    way_back = (
                        digraph.shortest_path(destination, list(digraph.levels_towards([source]))) or []
                    )
                    chain = shortened((source, *way_back))
                    problem = f"imports {target}, which is part of a cycle: {' -> '.join(chain)}"
                    yield self.finding(
                        path, line, problem, target=target, chain=chain, family=f"{source} -> {destination}"
                    )

    def consults(self, path: str) -> bool:
        return self.counts_declared and name_of(path) in _MANIFESTS and self.files.governs(path)

    def _declared(self, graph: ImportGraph) -> Iterator[tuple[str, str]]:
        """Each governed manifest, with that of each governed package that it lists."""
        packages = {}
        for path in filter(self.consults, graph.tree.paths()):
            with suppress(SourceError):  # The imports that depend on it report it.
                packages[path] = _MANIFESTS[name_of(path)].listing(path, graph.read(path))
        by_name = {packages[path].name: path for path in sorted(packages, reverse=True)}
        for path, package in packages.items():
            yield from ((path, by_name[name]) for name in by_name.keys() & package.dependencies)

    def _crossings(self, graph: ImportGraph, path: str) -> list[tuple[str, int, str, str, bool]]:
        """A file's imports of other groups: the target, the line, both groups, and whether it is waived."""
        return [
            (target, line, *groups, is_waived)
            for is_waived, lines in zip((False, True), self.imports_of(graph, path), strict=True)
            for target, line in sorted(lines.items())
            if self._is_governed[target] and (groups := self._groups(graph, path, target))
        ]

    def _groups(self, graph: ImportGraph, importer: str, target: str) -> tuple[str, str] | None:
        if self.between == "folders":
            return _siblings(importer, target)
        if self not in graph.memo:
            graph.memo[self] = Memo(partial(self._group, graph))
        source, destination = graph.memo[self][importer], graph.memo[self][target]
        return (source, destination) if source and destination and source != destination else None

    def _group(self, graph: ImportGraph, path: str) -> str | None:
        if isinstance(self.between, str):
            packages = (
                each for each in and_above(folder_of(path)) if _MANIFESTS.keys() & graph.tree.children(each)
            )
            return next(packages, "") or "."
        group = group_of(self.between, path)
        return group and str(group.globs(self.between))

    @cached_property
    def _is_governed(self) -> Mapping[str, bool]:
        return Memo(self.files.governs)


def _siblings(importer: str, target: str) -> tuple[str, str] | None:
    """The two entries of the nearest folder that holds both files. Its own index file is not one of them."""
    folder = folder_of(commonprefix([importer, target]))
    entries = []
    for path in (importer, target):
        if folder_of(path) == folder and is_index(path):
            return None
        entries.append(child(folder, path.removeprefix(child(folder, "")).partition("/")[0]))
    return None if entries[0] == entries[1] else (entries[0], entries[1])


def read(table: RuleTable) -> Iterator[Rule]:
    value = table.values["forbid_cycles"]
    counts_declared = table.flag("count_declared", False)
    if counts_declared and isinstance(value, bool):
        table.refuse("count_declared", "does nothing for cycles between files")
    if value is True:
        yield FileCycles(**import_fields(table))
    elif value in ("folders", "packages"):
        yield GroupCycles(**import_fields(table), between=value, counts_declared=counts_declared)
    elif isinstance(value, list) or (isinstance(value, str) and "<" in value):
        groups = table.groups("forbid_cycles")
        yield GroupCycles(**import_fields(table), between=groups, counts_declared=counts_declared)
    elif value is not False:
        table.expected("forbid_cycles", 'true or false, "folders", "packages", or a list of groups')
