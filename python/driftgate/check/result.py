"""What a check found. Every path is relative to the repository's root."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from driftgate.errors import DriftgateError, SourceError
from driftgate.rules.finding import Finding
from driftgate.rules.rule import Rule

CheckMode = Literal["working", "base", "staged", "patch", "since", "all"]
Verdict = Literal["pass", "fail", "error"]
_EXIT_CODES = {"pass": 0, "fail": 1, "error": 2}


class Problem(NamedTuple):
    """Something that could not be decided."""

    message: str
    path: str | None = None
    line: int | None = None

    @classmethod
    def of(cls, error: DriftgateError | OSError) -> "Problem":
        """The problem that an exception describes."""
        if isinstance(error, SourceError):
            return cls(error.problem, error.path, error.line)
        if isinstance(error, OSError) and error.filename:
            return cls(f"{error.filename}: {error.strerror}")
        return cls(str(error))


class ProseResult(NamedTuple):
    """What became of a prose rule whose files changed."""

    rule: str
    status: Literal["pass", "fail", "unjudged", "skipped"]
    reason: str = ""
    stage: str | None = None
    """The gate that had the last word."""
    calls: int = 0


class AppliedRules(NamedTuple):
    """A rule file that a check applied."""

    file: str
    side: Literal["base", "disk"]
    """Whether it was read from before the change, or as it is now."""
    rules: Sequence[Rule] = ()


class CheckResult(NamedTuple):
    """The result of one check. What could not be decided is in `errors`, and is not raised."""

    mode: CheckMode
    violations: Sequence[Finding] = ()
    """What blocks. Each has a `rule`, a `path`, a `line` and a `message`."""
    warnings: Sequence[Finding] = ()
    """What is shown and does not block. `kind` says why it is here."""
    errors: Sequence[Problem] = ()
    rule_files: Sequence[AppliedRules] = ()
    """The one nearest to the project's folder comes first."""
    base_commit: str | None = None
    changed_files: int | None = None
    """None when the whole tree was checked."""
    prose: Sequence[ProseResult] = ()
    cascade: Mapping[str, Any] | None = None
    """If the cascade made a call: its study, what answered, and its ledger."""
    preview: Mapping[str, Any] | None = None
    """In a dry run, the requests that prose rules would make."""
    notes: Sequence[str] = ()
    """Remarks on the check itself, which concern no file."""

    @property
    def verdict(self) -> Verdict:
        """A violation makes it "fail", whatever else could not be decided."""
        return "fail" if self.violations else "error" if self.errors else "pass"

    @property
    def exit_code(self) -> int:
        """What `driftgate check` exits with: 0 pass, 1 fail, 2 error."""
        return _EXIT_CODES[self.verdict]

    def with_findings(self, findings: Iterable[Finding]) -> "CheckResult":
        """The same result with more findings, each filed by its kind. One that is there is not repeated."""
        violations, warnings, errors = list(self.violations), list(self.warnings), list(self.errors)
        for each in findings:
            if each.kind == "error":
                errors.append(Problem(each.message, each.path or None, each.line or None))
            else:
                (violations if each.kind == "violation" else warnings).append(each)
        # Chains to several parts of one package read alike.
        distinct = {each[:4] if each.chain else number: each for number, each in enumerate(violations)}
        return self._replace(
            violations=list(distinct.values()),
            warnings=list(dict.fromkeys(warnings)),
            errors=list(dict.fromkeys(errors)),
        )


class ReplayedCommit(NamedTuple):
    """What today's rules say of one commit."""

    commit: str
    subject: str
    result: CheckResult
