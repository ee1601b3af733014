"""Measure which gate can be trusted to stop architectural drift, prove it, and run it.

with driftgate.Project("path/to/repository") as project:
    for violation in project.check().violations:
        print(violation.rule, violation.path, violation.line)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from driftgate.version import __version__ as __version__

if TYPE_CHECKING:
    from driftgate.check.inspection.explanation import Explanation, Route
    from driftgate.check.inspection.folder_graph import FolderGraph
    from driftgate.check.inspection.rule_tests import RuleTest
    from driftgate.check.project import Project
    from driftgate.check.result import CheckResult, Problem, ProseResult, ReplayedCommit
    from driftgate.errors import DriftgateError
    from driftgate.rules.finding import Finding
    from driftgate.trees.snapshot import Snapshot

__all__ = [
    "CheckResult",
    "DriftgateError",
    "Explanation",
    "Finding",
    "FolderGraph",
    "Problem",
    "Project",
    "ProseResult",
    "ReplayedCommit",
    "Route",
    "RuleTest",
    "Snapshot",
]

# Every command imports this package, and most have no use for the gate.
_MODULES = {
    "CheckResult": "check.result",
    "DriftgateError": "errors",
    "Explanation": "check.inspection.explanation",
    "Finding": "rules.finding",
    "FolderGraph": "check.inspection.folder_graph",
    "Problem": "check.result",
    "Project": "check.project",
    "ProseResult": "check.result",
    "ReplayedCommit": "check.result",
    "Route": "check.inspection.explanation",
    "RuleTest": "check.inspection.rule_tests",
    "Snapshot": "trees.snapshot",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"driftgate.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*globals(), *__all__])
