"""`forbid_pattern`: no line may match a regular expression."""

import posixpath
from collections.abc import Iterator
from dataclasses import dataclass

from driftgate.errors import InputError, SourceError
from driftgate.rules import keys
from driftgate.rules.breach import Breach
from driftgate.rules.finding import Finding
from driftgate.rules.js_regex import JsRegex
from driftgate.rules.keys import Key
from driftgate.rules.rule import AddedCode, Rule
from driftgate.rules.table import RuleTable
from driftgate.rules.texts import TextRule

KEYS = {"forbid_pattern": Key(keys.demand)}

_LONGEST_QUOTE = 80


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ForbiddenPattern(TextRule):
    """No line may match a regular expression."""

    pattern: JsRegex

    def describe(self) -> str:
        return f"{self.files} must not have a line that matches /{self.pattern.source}/, comments included."

    def breach(self, path: str) -> Breach:
        return Breach("line", pattern=self.pattern)

    def check_text(self, path: str, data: bytes) -> Iterator[Finding]:
        folder, name = posixpath.split(path)
        # A rule file spells out the pattern, and examples that match it. Only a glob that names it counts.
        if name == "driftgate.toml" and self.applies_to(posixpath.join(folder, "any")):
            return
        if not any(literal.encode() in data for literal in self.pattern.literals):
            return
        lines = data.decode("utf-8-sig", "replace").replace("\r\n", "\n").split("\n")
        for index in self.pattern.candidates(lines):
            try:
                found = self.pattern.search(lines[index])
            except InputError as error:
                raise SourceError(path, index + 1, f'rule "{self.id}": {error}') from None
            if found:
                quote = (found.groups[0] or "")[:_LONGEST_QUOTE]
                yield self.finding(path, index + 1, f'has "{quote}"', excerpt=lines[index] or " ")

    def is_broken_by(self, added: AddedCode) -> bool:
        return any(map(self.pattern.search, added.lines))


def read(table: RuleTable) -> Iterator[Rule]:
    pattern = table.regex("forbid_pattern")
    if "\b" in pattern.source or "\n" in pattern.source:
        table.refuse(
            "forbid_pattern",
            "holds a backspace or a line break, but is matched within lines of text. "
            "Put it on one line in single quotes, which keep backslashes.",
        )
    yield ForbiddenPattern(**table.common, pattern=pattern)
