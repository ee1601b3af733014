"""What `judge_prose` takes and gives."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from driftgate.check.result import Problem, ProseResult

__all__ = ["Outcome", "Problem", "ProseResult"]


class Outcome(NamedTuple):
    violations: Sequence[Any] = ()
    problems: Sequence[Problem] = ()
    prose: Sequence[ProseResult] = ()
    cascade: Mapping[str, Any] | None = None
