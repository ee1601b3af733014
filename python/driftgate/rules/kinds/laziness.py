"""`keep_lazy`: a group that is loaded on demand must not also be imported at the start."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from driftgate.graph.digraph import Digraph
from driftgate.graph.import_graph import ImportGraph
from driftgate.graph.source_file import Edge
from driftgate.memo import Memo
from driftgate.rules import keys
from driftgate.rules.finding import Finding
from driftgate.rules.groups import group_of
from driftgate.rules.imports import FILTER_KEYS, ImportRule, import_fields
from driftgate.rules.keys import Key
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable
from driftgate.trees.globs import Globs

KEYS = {**FILTER_KEYS, "keep_lazy": Key(keys.groups(is_ordered=False)), "allow_imports": Key(keys.exceptions)}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class KeepLazy(ImportRule):
    """What is loaded lazily must not also be imported at once."""

    groups: tuple[Globs, ...]
    allowed: Globs

    def describe(self) -> str:
        exceptions = f"; importing {self.allowed} is allowed" if self.allowed else ""
        return (
            f"{self.files} must not statically import a group that their own group loads dynamically"
            f"{exceptions}. The groups are {' | '.join(map(str, self.groups))}.{self.filter}"
        )

    def check_graph(self, graph: ImportGraph, paths: Sequence[str]) -> Iterator[Finding]:
        group = Memo(self._group)
        members = graph.sources(filter(group.__getitem__, graph.tree.paths()))
        graph.load(members)
        lazy = defaultdict[str, set[str]](set)
        for path in members:
            for edge in graph.file(path).edges:
                if "dynamic" in edge.origin.kinds and "type-only" not in edge.origin.kinds:
                    lazy[group[path]].update(filter(None, map(group.__getitem__, _modules(edge))))
        loads = Digraph(lazy.__getitem__)
        deferred: Mapping[str, set[str]] = Memo(lambda own: loads.reach([own]) - {own})
        for path in paths:
            for edge in self.filter.seen(graph.file(path)) if deferred[group[path]] else ():
                is_eager = {"dynamic", "type-only"}.isdisjoint(edge.origin.kinds)
                for target in _modules(edge) if is_eager else ():
                    if group[target] in deferred[group[path]] and not self.allowed.matches(target):
                        problem = f"imports {target} statically, though {group[target]} is loaded on demand"
                        yield self.finding(path, edge.origin.line, problem, target=target)

    def _group(self, path: str) -> str:
        group = group_of(self.groups, path)
        return str(group.globs(self.groups)) if group else ""


def _modules(edge: Edge) -> list[str]:
    return [target.name for target in edge.targets if target.kind == "module" and not target.is_guess]


def read(table: RuleTable) -> Iterator[Rule]:
    yield KeepLazy(
        **import_fields(table), groups=table.groups("keep_lazy"), allowed=table.globs("allow_imports")
    )
