"""The base of every rule on imports, and the keys that hide some imports from one."""

from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self, get_args

from driftgate.graph.import_graph import ImportGraph
from driftgate.graph.source_file import Edge, SourceFile
from driftgate.languages import DECLARATIONS
from driftgate.languages.imports import Kind
from driftgate.languages.target import Target
from driftgate.memo import Memo
from driftgate.rules.finding import ERROR, Finding
from driftgate.rules.keys import Key, exceptions
from driftgate.rules.modules import Modules
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable
from driftgate.trees.globs import NOTHING, Globs

FILTER_KEYS = dict.fromkeys(("ignore_kinds", "allow_edges", "allow_specifiers"), Key(exceptions))
_RUNTIME = "runtime"


class AllowedEdge(NamedTuple):
    """An exception for the imports from some files to some targets."""

    importers: Globs
    targets: Modules


class ImportFilter(NamedTuple):
    """The imports that a rule does not see."""

    kinds: frozenset[str] = frozenset()
    edges: tuple[AllowedEdge, ...] = ()
    specifiers: Globs = NOTHING

    @classmethod
    def read(cls, table: RuleTable) -> "ImportFilter":
        edges = table.tables("allow_edges") if "allow_edges" in table else []
        return cls(
            table.choices("ignore_kinds", (*get_args(Kind), _RUNTIME)),
            tuple(
                _allowed_edge(table.part(edge.values, f"allow_edges[{n}].")) for n, edge in enumerate(edges)
            ),
            table.text_globs("allow_specifiers"),
        )

    def __bool__(self) -> bool:
        return bool(self.kinds or self.edges or self.specifiers)

    def __str__(self) -> str:
        """Sentences to follow the rule's own."""
        text = f" These kinds of import do not count: {', '.join(sorted(self.kinds))}." if self.kinds else ""
        text += f" Imports written as {self.specifiers} are allowed." if self.specifiers else ""
        return text + "".join(f" {edge.importers} may import {edge.targets}." for edge in self.edges)

    def seen(self, file: SourceFile, to: Set[Target] | None = None) -> Sequence[Edge]:
        """A file's imports, or only those that lead `to` some targets, without those that are hidden."""
        edges = file.edges if to is None else file.edges_to(to)
        if not self:
            return edges
        allowed = [
            edge.targets._replace(paths=edge.targets.paths.filled(edge.importers.captures(file.path)))
            for edge in self.edges
            if edge.importers.matches(file.path)
        ]
        seen = []
        for origin, targets in edges:
            is_runtime = _RUNTIME in self.kinds and "type-only" not in origin.kinds
            if (
                is_runtime
                or not self.kinds.isdisjoint(origin.kinds)
                or self.specifiers.matches(origin.specifier)
            ):
                continue
            if len(targets) > 1 and "type-only" in self.kinds:
                # Declarations beside the code that they describe give the import only its types.
                targets = tuple(each for each in targets if not each.name.endswith(DECLARATIONS)) or targets
            if allowed:
                excused = [target for target in targets if any(each.covers(target) for each in allowed)]
                # The other spellings of a file that is not there go with the one that is excused.
                is_missing = any(target.kind == "missing" for target in excused)
                targets = () if is_missing else tuple(target for target in targets if target not in excused)
            seen.append(Edge(origin, targets))
        return seen

    def modules(self, file: SourceFile) -> Set[str]:
        """The files that a file certainly loads by the imports that are not hidden."""
        return SourceFile(file.path, self.seen(file)).modules if self else file.modules


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ImportRule(Rule):
    """A rule on what source files import."""

    filter: ImportFilter = ImportFilter()  # noqa: RUF009 - it is a tuple.

    reads_imports = True

    def check_imports(self, file: SourceFile) -> Iterable[Finding]:
        """What one file's imports show. `self.filter.seen(file)` gives those that count."""
        return ()

    def check_files(self, graph: ImportGraph, paths: Sequence[str]) -> Iterator[Finding]:
        graph.load(paths)
        for file in map(graph.file, paths):
            if file.unreadable:
                culprit, line, problem, _ = file.unreadable
                yield self.finding(file.path, line, problem, kind=ERROR, target=culprit)
            else:
                yield from self.for_file(file.path).check_imports(file)

    def without_exceptions_for(self, paths: Callable[[], Set[str]]) -> Self:
        kept = tuple(
            edge
            for edge in self.filter.edges
            if all(paths().isdisjoint(globs.patterns) for globs in (edge.importers, edge.targets.paths))
        )
        return self if kept == self.filter.edges else replace(self, filter=self.filter._replace(edges=kept))

    def has_stale_exception(self, paths: Set[str]) -> bool:
        sides = (globs for edge in self.filter.edges for globs in (edge.importers, edge.targets.paths))
        return any(globs and not any(globs.select(paths)) for globs in sides)

    def summarise(self) -> str:
        """Other files' exceptions are of no help to whoever breaks the rule."""
        return replace(self, filter=self.filter._replace(edges=())).describe()

    def for_file(self, path: str) -> Self:
        """The rule with what `in` captures in this path filled into its other globs."""
        captures = self.files.include.captures(path)
        return self._filled[tuple(captures.items())] if captures else self

    @cached_property
    def _filled(self) -> dict[tuple[tuple[str, str], ...], Self]:
        return Memo(lambda captures: self.map_globs(lambda globs: globs.filled(dict(captures))))


def import_fields(table: RuleTable) -> dict[str, Any]:
    """The fields that every rule on imports has."""
    return table.common | {"filter": ImportFilter.read(table)}


def _allowed_edge(edge: RuleTable) -> AllowedEdge:
    edge.allow_only(("from", "to", "to_packages"))
    if "from" not in edge or not ("to" in edge or "to_packages" in edge):
        edge.refuse("from", 'an edge is written { from = "a.ts", to = "b/**" }, or with to_packages')
    return AllowedEdge(
        edge.globs("from", "allow_edges"),
        Modules(edge.globs("to", "allow_edges"), edge.packages("to_packages")),
    )
