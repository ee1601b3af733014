"""`require_importers`: a file must be shared by enough others to deserve its place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from driftgate.graph.import_graph import ImportGraph
from driftgate.rules import keys
from driftgate.rules.breach import Breach
from driftgate.rules.finding import Finding
from driftgate.rules.imports import FILTER_KEYS, ImportRule, import_fields
from driftgate.rules.keys import Key
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable
from driftgate.trees.globs import Globs


def _loosening(edit: keys.Edit) -> str | None:
    """Asking more of the same importers lets nothing through."""
    is_raised = (
        edit.before.get("from") == edit.after.get("from")
        and edit.before["at_least"] <= edit.after["at_least"]
    )
    return None if is_raised else keys.any_change(edit)


KEYS = {**FILTER_KEYS, "require_importers": Key(partial(keys.demand, compare=_loosening))}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RequiredImporters(ImportRule):
    """Each file must have some number of importers."""

    importers: Globs
    at_least: int

    def describe(self) -> str:
        return (
            f"{self.files} must each be imported by {self.at_least} or more of {self.importers}.{self.filter}"
        )

    def breach(self, path: str) -> Breach:
        return Breach("unused-file")

    def check_graph(self, graph: ImportGraph, paths: Sequence[str]) -> Iterator[Finding]:
        importers = list(graph.sources(self.importers.select(graph.tree.paths())))
        graph.load(importers)
        counts = Counter(target for path in importers for target in self.filter.modules(graph.file(path)))
        for path in paths:
            if counts[path] < self.at_least:
                yield self.finding(path, 1, f"is imported by only {counts[path]}")


def read(table: RuleTable) -> Iterator[Rule]:
    part = table.part(table.table("require_importers").values, "require_importers.")
    part.allow_only(("from", "at_least"))
    at_least = part.values.get("at_least")
    if type(at_least) is not int or at_least < 1:
        part.expected("at_least", "a whole number from 1")
    importers = part.globs("from", "require_importers") or table.everything
    yield RequiredImporters(**import_fields(table), importers=importers, at_least=at_least)
