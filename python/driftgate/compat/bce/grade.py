"""A tree's score and verdict as bce gives them, and the label that follows."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from driftgate.errors import DriftgateError
from driftgate.rules.finding import Finding
from driftgate.rules.rule import SEVERITY_WEIGHTS


class Grade(NamedTuple):
    score: int
    verdict: str
    violations: tuple[Finding, ...]

    @property
    def label(self) -> Literal["RED", "GREEN"]:
        """The strict label rule: verdict, score and violations must all agree."""
        if self.verdict == "pass" and self.score == 100 and not self.violations:
            return "GREEN"
        if self.verdict == "fail" and self.score < 100 and self.violations:
            return "RED"
        raise DriftgateError(
            f"verdict {self.verdict} with score {self.score} and {len(self.violations)} violation(s) "
            "is neither GREEN (pass, 100, none) nor RED (fail, below 100, at least one)"
        )


def grade(violations: Iterable[Finding]) -> Grade:
    found = tuple(violations)
    penalty = sum(SEVERITY_WEIGHTS[violation.severity] for violation in found)
    return Grade(max(0, 100 - penalty), "fail" if found else "pass", found)
