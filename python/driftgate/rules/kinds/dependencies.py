"""`forbid_dependencies`: a package that is imported must be installed when the code runs."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftgate.graph.source_file import SourceFile
from driftgate.languages.target import Target
from driftgate.rules import keys
from driftgate.rules.breach import Breach
from driftgate.rules.finding import UNVERIFIED, VIOLATION, Finding
from driftgate.rules.imports import FILTER_KEYS, ImportRule, import_fields
from driftgate.rules.keys import Key
from driftgate.rules.modules import Modules, describe_import, identity
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable

KEYS = {
    **FILTER_KEYS,
    "forbid_dependencies": Key(keys.forbidding),
    "allow_imports": Key(keys.exceptions),
    "allow_packages": Key(keys.exceptions),
}

_DECLARED_AS = {
    "undeclared": "not declared as a dependency",
    "dev": "declared only for development",
    "optional": "declared only as optional",
    "peer": "declared only as a peer",
    "duplicate": "in several lists of a package.json",
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Dependencies(ImportRule):
    """No file may import a package that its manifest declares in a forbidden way."""

    forbidden: frozenset[str]
    """Keys of `_DECLARED_AS`."""
    allowed: Modules

    def describe(self) -> str:
        ways = " or ".join(wording for way, wording in _DECLARED_AS.items() if way in self.forbidden)
        exceptions = f"; importing {self.allowed} is allowed" if self.allowed else ""
        return f"{self.files} must not import a package that is {ways}{exceptions}.{self.filter}"

    def breach(self, path: str) -> Breach:
        return Breach("dependency")

    def check_imports(self, file: SourceFile) -> Iterator[Finding]:
        for origin, targets in self.filter.seen(file) if any(map(self._offends, file.targets)) else ():
            # An import that may as well lead to a file is not shown to need the package.
            if targets and all(map(self._offends, targets)):
                target = targets[0]
                problem = f"{describe_import(origin, target)}, which is {_DECLARED_AS[self._way(target)]}"
                problem += f" by that name; {target.reason}" if target.reason else ""
                kind = UNVERIFIED if target.reason else VIOLATION
                yield self.finding(file.path, origin.line, problem, kind=kind, **identity(target))

    def forbids(self, importer: str, target: Target) -> bool:
        return self.files.governs(importer) and self._offends(target)

    def _offends(self, target: Target) -> bool:
        return self._way(target) in self.forbidden and not self.allowed.covers(target)

    def _way(self, target: Target) -> str:
        return "duplicate" if target.is_duplicate and "duplicate" in self.forbidden else target.declared


def read(table: RuleTable) -> Iterator[Rule]:
    allowed = Modules(table.globs("allow_imports"), table.packages("allow_packages"))
    forbidden = table.choices("forbid_dependencies", tuple(_DECLARED_AS))
    yield Dependencies(**import_fields(table), forbidden=forbidden, allowed=allowed)
