"""`forbid_files` and `require_name`: which files may exist."""

from collections.abc import Iterator
from dataclasses import dataclass

from driftgate.rules import keys
from driftgate.rules.breach import Breach
from driftgate.rules.finding import Finding
from driftgate.rules.js_regex import JsRegex
from driftgate.rules.keys import Key
from driftgate.rules.rule import NameRule, Rule
from driftgate.rules.table import RuleTable
from driftgate.trees.globs import Globs
from driftgate.trees.paths import name_of

KEYS = {"forbid_files": Key(keys.forbidding, may_match_nothing=True), "require_name": Key(keys.demand)}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ForbiddenFiles(NameRule):
    """No file may exist at some paths."""

    forbidden: Globs

    def describe(self) -> str:
        files = str(self.files)
        return f"No file may match {self.forbidden}{'' if files == 'Files' else f', among f{files[1:]}'}."

    def breach(self, path: str) -> Breach:
        return Breach("file", globs=self.forbidden)

    def check_name(self, path: str) -> Iterator[Finding]:
        if self.forbidden.matches(path):
            yield self.finding(path, 1, "must not exist")


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RequiredName(NameRule):
    """Each file's name must match a regular expression."""

    pattern: JsRegex

    def describe(self) -> str:
        return f"{self.files} must have a name that matches /{self.pattern.source}/."

    def breach(self, path: str) -> Breach:
        return Breach("name", pattern=self.pattern)

    def check_name(self, path: str) -> Iterator[Finding]:
        if not self.pattern.search(name_of(path)):
            yield self.finding(path, 1, "is misnamed")


def read(table: RuleTable) -> Iterator[Rule]:
    if "forbid_files" in table:
        yield ForbiddenFiles(**table.common, forbidden=table.globs("forbid_files"))
    if "require_name" in table:
        yield RequiredName(**table.common, pattern=table.regex("require_name"))
