"""A blueprint's constraints, judged and referenced as bce does. Patterns are shared with driftgate.toml."""

from collections.abc import Collection, Iterator
from typing import Any

from driftgate.engine.judges.imports import describe, identity
from driftgate.engine.judges.judge import Judge, SomeRule
from driftgate.engine.violation import Violation
from driftgate.languages import Import
from driftgate.languages.target import Target
from driftgate.rules.model import FileRule, ImportRule, Modules, RequiredImportRule, Rule, TreeRule

WHOLE_TREE = "."


def code_unit_order(text: str) -> bytes:
    """JavaScript sorts by UTF-16 code unit."""
    return text.encode("utf-16-be", "surrogatepass")


class _DependencyJudge(Judge[SomeRule]):
    def whole_tree_violations(self) -> Iterator[Violation]:
        if self.snapshot.extraction and not any(self.rule.files.select(self.snapshot.files())):
            yield self.violation(
                WHOLE_TREE,
                1,
                f"has no scanned file in {self.rule.files.include}",
                component=f"{self.snapshot.extraction.language}Module",
                ref=",".join(self.rule.files.include.patterns),
            )

    def minds_new_file(self, path: str) -> bool:
        return True

    def edges(self, path: str, selector: Modules) -> list[tuple[Import, Target]]:
        """Those that match, by target and then in the order of collection."""
        edges = [edge for edge in self._all_edges(path) if _selects(selector, edge[1])]
        return sorted(edges, key=lambda edge: code_unit_order(edge[1].name))

    def unresolved(self, path: str) -> list[tuple[Import, Target]]:
        """By reference as text, so that line 10 comes before line 2."""
        edges = [edge for edge in self._all_edges(path) if edge[1].kind == "unresolved"]
        return sorted(edges, key=lambda edge: str(edge[0].line))

    def _all_edges(self, path: str) -> Iterator[tuple[Import, Target]]:
        return ((origin, target) for origin, targets in self.snapshot.links(path) for target in targets)


class ForbiddenDependencyJudge(_DependencyJudge[ImportRule]):
    def violations(self, paths: Collection[str]) -> Iterator[Violation]:
        for path in paths:
            for origin, target in self.edges(path, self.rule.forbidden) + self.unresolved(path):
                yield self.violation(path, origin.line, describe(origin, target), **identity(target))


class RequiredDependencyJudge(_DependencyJudge[RequiredImportRule]):
    def violations(self, paths: Collection[str]) -> Iterator[Violation]:
        for path in paths:
            if not self.edges(path, self.rule.required):
                line = next((origin.line for origin, _ in self.unresolved(path)), 1)
                yield self.violation(path, line, "lacks a required import")


class FileJudge(Judge[FileRule]):
    reads_imports = False

    def violations(self, paths: Collection[str]) -> Iterator[Violation]:
        for path in paths:
            spelling = {} if self.rule.as_module else {"component": f"file:{path}", "ref": path}
            yield self.violation(path, 1, "must not exist", **spelling)


class TreeJudge(Judge[TreeRule]):
    reads_imports = False

    def whole_tree_violations(self) -> Iterator[Violation]:
        if self.rule.problem:
            yield self.violation(WHOLE_TREE, 1, self.rule.problem, component="blueprint", ref=self.rule.id)


def _selects(selector: Modules, target: Target) -> bool:
    if target.kind == "module":
        return bool(selector.paths.matches(target.name))
    names = {"package": selector.packages, "builtin": selector.builtins}
    return target.name in names.get(target.kind, ())


JUDGES: dict[type[Rule], type[Judge[Any]]] = {
    ImportRule: ForbiddenDependencyJudge,
    RequiredImportRule: RequiredDependencyJudge,
    FileRule: FileJudge,
    TreeRule: TreeJudge,
}
