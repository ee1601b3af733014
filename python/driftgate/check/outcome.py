"""What a check found. Every path is relative to the repository's root."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from driftgate.check.subject import Mode, RuleFile
from driftgate.engine.violation import Violation
from driftgate.rules.model import Rule

Verdict = Literal["pass", "fail", "error"]
EXIT_CODES = {"pass": 0, "fail": 1, "error": 2}


class Problem(NamedTuple):
    """Something that could not be decided."""

    message: str
    path: str | None = None
    line: int | None = None


class ProseResult(NamedTuple):
    """What became of a prose rule whose files changed."""

    rule: str
    status: Literal["pass", "fail", "unjudged", "skipped"]
    reason: str = ""
    stage: str | None = None
    """The gate that had the last word."""
    calls: int = 0


class Outcome(NamedTuple):
    mode: Mode
    violations: Sequence[Violation] = ()
    problems: Sequence[Problem] = ()
    rules: Sequence[Rule] = ()
    rule_file: RuleFile | None = None
    base_commit: str | None = None
    changed_files: int | None = None
    prose: Sequence[ProseResult] = ()
    cascade: Mapping[str, Any] | None = None
    """If the cascade made a call: its study, what answered, and its ledger."""
    notes: Sequence[str] = ()
    """What the author should know, though it leaves the verdict as it is."""

    @property
    def verdict(self) -> Verdict:
        if self.violations:
            return "fail"
        return "error" if self.problems else "pass"
