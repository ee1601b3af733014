"""`text`: a rule in prose, which only a model can judge."""

import json
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from driftgate.rules import keys
from driftgate.rules.keys import Key
from driftgate.rules.rule import Rule
from driftgate.rules.table import RuleTable
from driftgate.trees.changed import FileChange

if TYPE_CHECKING:
    from driftgate.rules.code_patterns import CodePattern


def _raised(edit: keys.Edit) -> str | None:
    return keys.any_change(edit) if edit.after > edit.before else None


KEYS = {
    "text": Key(keys.demand),
    "match": Key(keys.any_change),
    "language": Key(keys.any_change),
    "whole_change": Key(keys.any_change),
    "threshold": Key(_raised),
    "evidence": Key(keys.no_effect),
}

_EVIDENCE_KEYS = ("study", "wording", "model")
# A lock file is long, and no one writes it. A rule file holds examples that break its rules on purpose.
_NOT_CODE = (
    ".lock",
    ".lockb",
    "-lock.json",
    "-lock.yaml",
    "/npm-shrinkwrap.json",
    "/go.sum",
    "/driftgate.toml",
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ProseRule(Rule):
    """A sentence that a model holds each change to."""

    text: str
    match: "CodePattern | None" = None
    """Narrows the rule to the nodes that it matches."""
    whole_change: bool = False
    """The rule is about several files at once, so they are shown together."""
    threshold: float | None = None
    """The least p that is a finding. With it, every answer is final."""
    evidence: Mapping[str, str] = field(default_factory=dict)
    """What `tune --write` recorded."""

    def describe(self) -> str:
        where = f", in code that matches {self.match}" if self.match else ""
        return f"{self.files}{where}: {' '.join(self.text.split())}"

    @property
    def digest(self) -> str:
        """Changes with whatever decides what a model is asked."""
        return sha256(
            json.dumps([self.text.split(), str(self.match), self.whole_change]).encode()
        ).hexdigest()

    def concerns(self, change: FileChange) -> bool:
        """Whether the rule governs a file before or after a change."""
        return any(self.applies_to(path) and not self._is_passed_over(path) for path in change if path)

    def _is_passed_over(self, path: str) -> bool:
        """A lock file or a rule file counts only where a glob picks it by name."""
        return f"/{path}".endswith(_NOT_CODE) and self.applies_to(
            posixpath.join(posixpath.dirname(path), "any")
        )


def read(table: RuleTable) -> Iterator[ProseRule]:
    match = None
    if "match" in table:
        from driftgate.rules.code_patterns import CodePattern  # It loads the parsers.

        match = CodePattern.read(table, "match")
    threshold = table.values.get("threshold")
    if threshold is not None and (type(threshold) not in (int, float) or not 0 <= threshold <= 1):
        table.expected("threshold", "a number from 0 to 1")
    evidence = {}
    if "evidence" in table:
        table.table("evidence").allow_only(_EVIDENCE_KEYS)
        evidence = {key: table.table("evidence").text(key) for key in _EVIDENCE_KEYS}
    yield ProseRule(
        **table.common,
        text=table.text("text"),
        match=match,
        whole_change=table.flag("whole_change", False),
        threshold=threshold,
        evidence=evidence,
    )


def prose_rules(tables: Sequence[Mapping[str, Any]], place: str) -> list[ProseRule]:
    """The rules of `[[rule]]` tables that a study registers. Raises InputError."""
    return [rule for each in tables for rule in read(RuleTable(dict(each), f"{place}: ", ""))]
