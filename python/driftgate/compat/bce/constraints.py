"""A blueprint's constraints as kinds of rule, decided, ordered and referenced as bce does."""

from collections.abc import Collection, Iterable, Iterator, Sequence, Set
from dataclasses import dataclass
from typing import Any

from driftgate.compat.bce.extraction import Extraction
from driftgate.compat.bce.languages import bce_languages
from driftgate.graph.import_graph import GraphChange, GraphOptions, ImportGraph
from driftgate.graph.source_file import SourceFile
from driftgate.languages.files import Files
from driftgate.languages.imports import Import
from driftgate.languages.target import Target
from driftgate.rules.finding import Finding
from driftgate.rules.imports import ImportRule
from driftgate.rules.kinds.files import ForbiddenFiles
from driftgate.rules.kinds.forbidden import ForbiddenImports
from driftgate.rules.kinds.patterns import ForbiddenPattern
from driftgate.rules.kinds.required import RequiredImports
from driftgate.rules.modules import Modules, describe_import, identity
from driftgate.rules.rule import Rule, Scope
from driftgate.rules.rule_set import RuleSet
from driftgate.trees.tree import Tree

WHOLE_TREE = "."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Blueprint(RuleSet):
    extraction: Extraction

    def graph_options(self, tree: Tree) -> GraphOptions:
        extraction = self.extraction
        languages = bce_languages(
            extraction.language,
            extraction.tsconfig,
            extraction.python_roots,
            lambda path: extraction.covers(tree, path),
        )
        return GraphOptions(languages, watched=extraction.paths)

    def admit(self, tree: Tree) -> None:
        self.extraction.check(tree)
        for language in self.graph_options(tree).languages:
            language.resolver(
                Files(tree), self.settings
            )  # Making one checks the tsconfig, or the Python roots.

    def exact_rules(self) -> Sequence[Rule]:
        return (*self.rules, _Readable(id=self.source, files=Scope(), extraction=self.extraction))

    def ordered(self, findings: Iterable[Finding]) -> list[Finding]:
        return sorted(findings, key=lambda each: _code_unit_order(f"{each.rule} {each.component}"))

    def how_imports_count(self) -> str:
        return (
            "Every kind of import counts: type-only imports, re-exports and dynamic imports too. "
            "An import whose target cannot be told breaks each rule that it might break."
        )


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _Constraint(Rule):
    """It sees only the files that bce has scanned."""

    extraction: Extraction
    allows_waivers: bool = False

    def subjects(self, graph: ImportGraph, paths: Iterable[str]) -> list[str]:
        return super().subjects(graph, (path for path in paths if self.extraction.covers(graph.tree, path)))

    def finding(self, path: str, line: int, problem: str, **details: Any) -> Finding:
        return super().finding(path, line, problem, **{"component": f"module:{path}"} | details)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class _Readable(_Constraint, ImportRule):
    """bce refuses a tree for any scanned file that it cannot read, governed or not."""


class _Dependency(_Constraint):
    def check_graph(self, graph: ImportGraph, paths: Sequence[str]) -> Iterator[Finding]:
        governed = self.files.select(graph.tree.paths())
        if not any(self.extraction.covers(graph.tree, path) for path in governed):
            patterns, component = self.files.include, f"{self.extraction.language}Module"
            problem = f"has no scanned file in {patterns}"
            yield self.finding(WHOLE_TREE, 1, problem, component=component, ref=",".join(patterns.patterns))

    @property
    def uses_graph(self) -> bool:
        return True

    def suspects(self, change: GraphChange, rewired: Set[str]) -> Collection[str]:
        return ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ForbiddenDependency(_Dependency, ForbiddenImports):
    def check_imports(self, file: SourceFile) -> Iterator[Finding]:
        for origin, target in _matching(file, self.forbidden) + _unresolved(file):
            problem = describe_import(origin, target)
            problem += ", and so may be anything" if target.kind == "unresolved" else ""
            yield self.finding(file.path, origin.line, problem, **identity(target))


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RequiredDependency(_Dependency, RequiredImports):
    def check_imports(self, file: SourceFile) -> Iterator[Finding]:
        if not _matching(file, self.required):
            line = next((origin.line for origin, _ in _unresolved(file)), 1)
            yield self.finding(file.path, line, "lacks a required import")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ForbiddenPath(_Constraint, ForbiddenFiles):
    as_module: bool
    """Whether the blueprint says forbiddenPath rather than forbiddenFile."""

    def describe(self) -> str:
        return f"No file may match {self.forbidden}."

    def check_name(self, path: str) -> Iterator[Finding]:
        spelling = {} if self.as_module else {"component": f"file:{path}", "ref": path}
        yield self.finding(path, 1, "must not exist", **spelling)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class PatternConstraint(_Constraint, ForbiddenPattern):
    searches_binaries: bool = True

    def finding(self, path: str, line: int, problem: str, **details: Any) -> Finding:
        return super().finding(path, line, problem, component=f"file:{path}", **details)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class FixedConstraint(_Constraint):
    """One whose outcome no file can change."""

    demand: str
    problem: str | None
    """Why it is violated, or None if it holds."""

    def describe(self) -> str:
        return f"{self.demand}."

    def check_graph(self, graph: ImportGraph, paths: Sequence[str]) -> Iterator[Finding]:
        if self.problem:
            yield self.finding(WHOLE_TREE, 1, self.problem, component="blueprint", ref=self.id)

    def suspects(self, change: GraphChange, rewired: Set[str]) -> Collection[str]:
        return ()


def _code_unit_order(text: str) -> bytes:
    """JavaScript sorts by UTF-16 code unit."""
    return text.encode("utf-16-be", "surrogatepass")


def _edges(file: SourceFile) -> Iterator[tuple[Import, Target]]:
    return ((origin, target) for origin, targets in file.edges for target in targets)


def _matching(file: SourceFile, selector: Modules) -> list[tuple[Import, Target]]:
    """By target, and then in the order of collection."""
    names = {"package": selector.packages, "builtin": selector.builtins}
    edges = [
        (origin, target)
        for origin, target in _edges(file)
        if (
            selector.paths.matches(target.name)
            if target.kind == "module"
            else target.name in names.get(target.kind, ())
        )
    ]
    return sorted(edges, key=lambda edge: _code_unit_order(edge[1].name))


def _unresolved(file: SourceFile) -> list[tuple[Import, Target]]:
    """By reference as text, so that line 10 comes before line 2."""
    return sorted(
        (edge for edge in _edges(file) if edge[1].kind == "unresolved"), key=lambda edge: str(edge[0].line)
    )
