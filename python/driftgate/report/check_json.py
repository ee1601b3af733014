"""A check's result as JSON, as `schemas/check` describes it."""

from typing import Any

from driftgate.check.result import CheckResult

_FIELDS = ("rule", "path", "line", "message", "severity", "chain")


def json_document(result: CheckResult) -> dict[str, Any]:
    """What `check --json` prints."""
    rule_files = [{"file": each.file, "from": each.side} for each in result.rule_files]
    return {
        "schemaVersion": 1,
        **json_findings(result),
        "notes": list(result.notes),
        "mode": result.mode,
        "base": result.base_commit,
        "changedFiles": result.changed_files,
        "rules": rule_files[0] if rule_files else None,
        "ruleFiles": rule_files,
        "prose": [each._asdict() for each in result.prose],
        "cascade": result.cascade,
        **({} if result.preview is None else {"preview": result.preview}),
    }


def json_findings(result: CheckResult) -> dict[str, Any]:
    """The verdict, and what it rests on."""
    return {
        "verdict": result.verdict,
        "violations": [{name: getattr(each, name) for name in _FIELDS} for each in result.violations],
        "warnings": [{name: getattr(each, name) for name in (*_FIELDS, "kind")} for each in result.warnings],
        "errors": [problem._asdict() for problem in result.errors],
    }
