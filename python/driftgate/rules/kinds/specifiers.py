"""`forbid_specifiers`: an import must not be written in some way, wherever it leads."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftgate.graph.source_file import SourceFile
from driftgate.rules import keys
from driftgate.rules.breach import Breach
from driftgate.rules.finding import Finding
from driftgate.rules.imports import FILTER_KEYS, ImportRule, import_fields
from driftgate.rules.keys import Key
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable
from driftgate.trees.globs import Globs

KEYS = {**FILTER_KEYS, "forbid_specifiers": Key(keys.forbidding), "ignore_case": Key(keys.any_change)}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ForbiddenSpecifiers(ImportRule):
    """No import may be written like one of some globs."""

    specifiers: Globs
    ignores_case: bool

    def describe(self) -> str:
        return f"{self.files} must not have an import that is written as {self.specifiers}.{self.filter}"

    def breach(self, path: str) -> Breach:
        return Breach("specifier", globs=self.for_file(path).specifiers)

    def check_imports(self, file: SourceFile) -> Iterator[Finding]:
        for origin, targets in self.filter.seen(file):
            text = origin.specifier.lower() if self.ignores_case else origin.specifier
            if targets and (self.specifiers.match_all_after if origin.computed else self.specifiers.matches)(
                text
            ):
                # The edge is what counts, so that moving a file adds nothing to its old relative imports.
                identity = {"target": targets[0].name} if targets[0].kind == "module" else {"subject": text}
                yield self.finding(file.path, origin.line, f'imports "{origin}"', **identity)


def read(table: RuleTable) -> Iterator[Rule]:
    yield ForbiddenSpecifiers(
        **import_fields(table),
        specifiers=table.text_globs("forbid_specifiers"),
        ignores_case=table.flag("ignore_case", False),
    )
