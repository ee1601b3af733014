"""`require_imports` and `require_packages`: each file must import at least one of some things."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from driftgate.graph.digraph import Digraph
from driftgate.graph.import_graph import ImportGraph
from driftgate.graph.source_file import SourceFile
from driftgate.rules import keys
from driftgate.rules.breach import Breach
from driftgate.rules.finding import UNVERIFIED, VIOLATION, Finding
from driftgate.rules.imports import FILTER_KEYS, ImportRule, import_fields
from driftgate.rules.keys import Key
from driftgate.rules.modules import Modules
from driftgate.rules.rule import AddedCode, Rule
from driftgate.rules.table import RuleTable

KEYS = {
    **FILTER_KEYS,
    "require_imports": Key(keys.paired_with("require_packages")),
    "require_packages": Key(keys.paired_with("require_imports")),
    "transitive": Key(keys.switch(False, strict=False)),
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RequiredImports(ImportRule):
    """Each file must import at least one of some modules."""

    required: Modules
    transitive: bool = False

    def describe(self) -> str:
        route = ", directly or through other files" if self.transitive else ""
        return f"{self.files} must each import {self.required}{route}.{self.filter}"

    def breach(self, path: str) -> Breach:
        return Breach("missing-import", (self.for_file(path).required,))

    def check_imports(self, file: SourceFile) -> Iterator[Finding]:
        if not self.transitive:
            yield from self._lack(file.path, [file])

    @property
    def uses_graph(self) -> bool:
        return self.transitive

    def check_graph(self, graph: ImportGraph, paths: Sequence[str]) -> Iterator[Finding]:
        imports = Digraph(lambda path: self.filter.modules(graph.file(path)), graph.load)
        for path in paths:
            yield from self.for_file(path)._lack(path, [graph.file(each) for each in imports.reach([path])])

    def is_broken_by(self, added: AddedCode) -> bool:
        required = self.for_file(added.path).required
        return added.old_path is None and not any(
            any(map(required.may_cover, each)) for each in added.imports
        )

    def _lack(self, path: str, files: Sequence[SourceFile]) -> Iterator[Finding]:
        targets = {target for file in files for edge in self.filter.seen(file) for target in edge.targets}
        if not any(map(self.required.covers, targets)):
            is_unsure = any(map(self.required.may_cover, targets)) or any(file.unreadable for file in files)
            problem = "may lack a required import" if is_unsure else "lacks a required import"
            yield self.finding(path, 1, problem, kind=UNVERIFIED if is_unsure else VIOLATION)


def read(table: RuleTable) -> Iterator[Rule]:
    required = Modules(table.globs("require_imports"), table.packages("require_packages"))
    yield RequiredImports(
        **import_fields(table), required=required, transitive=table.flag("transitive", False)
    )
