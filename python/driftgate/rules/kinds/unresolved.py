"""`forbid_unresolved`: every import must lead somewhere."""

from collections.abc import Collection, Iterator, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass

from driftgate.errors import SourceError
from driftgate.graph.import_graph import GraphChange, ImportGraph
from driftgate.graph.source_file import SourceFile
from driftgate.languages import is_index, language_of
from driftgate.languages.imports import Import
from driftgate.languages.target import Target, Targets
from driftgate.rules import keys
from driftgate.rules.breach import Breach
from driftgate.rules.finding import Finding
from driftgate.rules.imports import FILTER_KEYS, ImportRule, import_fields
from driftgate.rules.keys import Key
from driftgate.rules.modules import Modules, describe_import, identity
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable

KEYS = {
    **FILTER_KEYS,
    "forbid_unresolved": Key(keys.switch()),
    "allow_imports": Key(keys.exceptions),
    "allow_packages": Key(keys.exceptions),
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class NoUnresolved(ImportRule):
    """Every import must lead somewhere."""

    allowed: Modules

    def describe(self) -> str:
        exceptions = f"; importing {self.allowed} is allowed" if self.allowed else ""
        return f"{self.files} must not have an import that leads nowhere{exceptions}.{self.filter}"

    def breach(self, path: str) -> Breach:
        return Breach("unresolved")

    def check_imports(self, file: SourceFile) -> Iterator[Finding]:
        for origin, targets in self.filter.seen(file) if any(map(_leads_nowhere, file.targets)) else ():
            if targets and all(map(_leads_nowhere, targets)) and not origin.computed:
                yield from self._lost(file.path, origin, targets)

    def check_graph(self, graph: ImportGraph, paths: Sequence[str]) -> Iterator[Finding]:
        """An import of a module that is gone may lead to its package instead, which lacks the name."""
        graph.load(paths)
        for path in paths:
            file, language, rule = graph.file(path), language_of(path), self.for_file(path)
            if language and any(map(is_index, (path, *file.modules))):
                for origin, targets in rule.filter.seen(file):
                    with suppress(SourceError):  # A package that cannot be read may have any name.
                        for missing in language.missing_parts(graph.tree, path, origin, targets):
                            yield from rule._lost(path, origin, missing)

    def consults(self, path: str) -> bool:
        return is_index(path)

    def suspects(self, change: GraphChange, rewired: Set[str]) -> Collection[str]:
        indexes = set(filter(is_index, change.paths.touched))
        files = change.after.watched_files() if indexes else {}
        return rewired | {path for path, file in files.items() if file.names_any(indexes)}

    def _lost(self, path: str, origin: Import, targets: Targets) -> Iterator[Finding]:
        if not any(map(self.allowed.covers, targets)):
            missing = tuple(target.name for target in targets if target.kind == "missing")
            problem = describe_import(origin, targets[0])
            yield self.finding(path, origin.line, problem, unless_generated=missing, **identity(targets[0]))


def _leads_nowhere(target: Target) -> bool:
    """A missing file with a reason is no fault: a build makes it, or it is a namespace package."""
    return target.kind == "unresolved" or (target.kind == "missing" and not target.reason)


def read(table: RuleTable) -> Iterator[Rule]:
    allowed = Modules(table.globs("allow_imports"), table.packages("allow_packages"))
    if table.flag("forbid_unresolved", False):
        yield NoUnresolved(**import_fields(table), allowed=allowed)
