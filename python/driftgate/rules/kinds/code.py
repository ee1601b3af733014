"""`forbid_code`: no code may match an ast-grep pattern."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import shorten

from driftgate.rules import keys
from driftgate.rules.breach import Breach
from driftgate.rules.code_patterns import CodePattern
from driftgate.rules.finding import UNVERIFIED, Finding
from driftgate.rules.keys import Key
from driftgate.rules.rule import AddedCode, Rule
from driftgate.rules.table import RuleTable
from driftgate.rules.texts import TextRule

KEYS = {"forbid_code": Key(keys.forbidding), "language": Key(keys.any_change)}

_LONGEST_QUOTE = 80


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ForbiddenCode(TextRule):
    """No syntax node may match a code pattern."""

    pattern: CodePattern

    def describe(self) -> str:
        return f"{self.files} must not have code that matches {self.pattern}."

    def breach(self, path: str) -> Breach:
        return Breach("code", code=self.pattern.as_code)

    def check_text(self, path: str, data: bytes) -> Iterator[Finding]:
        search = self.pattern.search(path, data)
        for node in search.matches:
            quote = shorten(node.text[: 10 * _LONGEST_QUOTE], _LONGEST_QUOTE, placeholder=" ...")
            yield self.finding(path, node.line, f'has "{quote}"', excerpt=node.head)
        for node in search.unparsed:
            problem = "has code that the parser of code patterns cannot read, and so may break the rule"
            yield self.finding(path, node.line, problem, kind=UNVERIFIED, excerpt=node.text)

    def is_broken_by(self, added: AddedCode) -> bool:
        return bool(self.pattern.search(added.path, "\n".join(added.lines).encode(errors="replace")).matches)


def read(table: RuleTable) -> Iterator[Rule]:
    yield ForbiddenCode(**table.common, pattern=CodePattern.read(table, "forbid_code"))
