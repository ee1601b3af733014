"""`forbid_orphans` and `reachable_from`: each file must be in use."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from driftgate.graph.digraph import Digraph
from driftgate.graph.import_graph import ImportGraph
from driftgate.rules import keys
from driftgate.rules.breach import Breach
from driftgate.rules.finding import Finding
from driftgate.rules.imports import FILTER_KEYS, ImportRule, import_fields
from driftgate.rules.keys import Key
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable
from driftgate.trees.globs import Globs
from driftgate.trees.paths import folder_of, walk

KEYS = {
    **FILTER_KEYS,
    "forbid_orphans": Key(keys.switch()),
    "reachable_from": Key(keys.allow_list),
    "skip_without_start": Key(keys.switch(strict=False)),
}


class _Usage(ImportRule):
    def breach(self, path: str) -> Breach:
        return Breach("unused-file")

    def may_use(self, graph: ImportGraph, path: str) -> set[str]:
        """Every file that this one may import. A file that may be in use is not reported."""
        used = set()
        file = graph.file(path)
        targets = (
            (each for edge in self.filter.seen(file) for each in edge.targets)
            if self.filter
            else file.targets
        )
        for target in targets:
            if target.kind in ("module", "asset"):
                used.add(target.name)
            elif target.kind == "path-prefix" and target.name:
                used.update(
                    each for each in walk(graph.tree, folder_of(target.name)) if each.startswith(target.name)
                )
        return used


class NoOrphans(_Usage):
    def describe(self) -> str:
        return f"{self.files} must each import something, or be imported.{self.filter}"

    def check_graph(self, graph: ImportGraph, paths: Sequence[str]) -> Iterator[Finding]:
        graph.load(paths)
        alone = [
            file.path for file in map(graph.file, paths) if not file.unreadable and not self.filter.seen(file)
        ]
        imported = (
            set().union(*(self.may_use(graph, path) for path in list(graph.watched_files())))
            if alone
            else set()
        )
        return (self.finding(path, 1, "is an orphan") for path in alone if path not in imported)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Reachable(_Usage):
    """A chain of imports must lead to each file from one of some others."""

    starts: Globs
    skips_without_start: bool
    """Whether files are left alone while nothing matches their `starts`."""

    def describe(self) -> str:
        condition = ", if there is one" if self.skips_without_start else ""
        return f"{self.files} must each be reached by imports from {self.starts}{condition}.{self.filter}"

    def check_graph(self, graph: ImportGraph, paths: Sequence[str]) -> Iterator[Finding]:
        imports = Digraph(lambda path: self.may_use(graph, path), graph.load)
        by_starts = defaultdict(list)
        for path in paths:
            by_starts[self.for_file(path).starts].append(path)
        for starts, own in by_starts.items():
            reached = imports.reach(starts.select(graph.tree.paths()))
            if reached or not self.skips_without_start:
                yield from (self.finding(path, 1, "is not reached") for path in own if path not in reached)


def read(table: RuleTable) -> Iterator[Rule]:
    if table.flag("forbid_orphans", False):
        yield NoOrphans(**import_fields(table))
    if "reachable_from" in table:
        skips = table.flag("skip_without_start", False)
        yield Reachable(
            **import_fields(table), starts=table.globs("reachable_from"), skips_without_start=skips
        )
    elif "skip_without_start" in table:
        table.refuse("skip_without_start", "does nothing without reachable_from")
