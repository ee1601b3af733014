"""A check's outcome as JSON (`schemas/check`) and as SARIF 2.1.0."""

from typing import Any

from driftgate import __version__
from driftgate.check.outcome import Outcome
from driftgate.rules.render import render_rule
from driftgate.trees.paths import encode_path

_SARIF_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_VIOLATION_FIELDS = ("rule", "path", "line", "message", "severity", "chain")


def json_document(outcome: Outcome) -> dict[str, Any]:
    rule_file = outcome.rule_file
    return {
        "schemaVersion": 1,
        "verdict": outcome.verdict,
        "violations": [
            {name: getattr(each, name) for name in _VIOLATION_FIELDS} for each in outcome.violations
        ],
        "errors": [problem._asdict() for problem in outcome.problems],
        "notes": list(outcome.notes),
        "mode": outcome.mode,
        "base": outcome.base_commit,
        "changedFiles": outcome.changed_files,
        "rules": rule_file and {"file": rule_file.name, "from": rule_file.side},
        "prose": [result._asdict() for result in outcome.prose],
        "cascade": outcome.cascade,
    }


def sarif_document(outcome: Outcome) -> dict[str, Any]:
    sentences: dict[str, list[str]] = {}
    for rule in outcome.rules:
        sentences.setdefault(rule.id, []).append(f"{render_rule(rule)} {rule.why}".strip())
    rules = [{"id": name, "shortDescription": {"text": " ".join(texts)}} for name, texts in sentences.items()]
    results = [
        {"ruleId": each.rule, **_finding(each.message, each.path, each.line)} for each in outcome.violations
    ]
    invocation = {
        "executionSuccessful": not outcome.problems,
        "toolExecutionNotifications": [_finding(*problem) for problem in outcome.problems],
    }
    run = {
        "tool": {"driver": {"name": "driftgate", "version": __version__, "rules": rules}},
        "invocations": [invocation],
    }
    # In SARIF an empty list of results says that all is well; a run that could not decide has none.
    decided = run if outcome.verdict == "error" else {**run, "results": results}
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [decided]}


def _finding(message: str, path: str | None, line: int | None) -> dict[str, Any]:
    from urllib.parse import quote  # slow to import, and plain JSON does without it

    # Brackets would make a link of a user's text.
    finding = {"level": "error", "message": {"text": message.replace("](", "\\](")}}
    if not path:
        return finding
    file = {"uri": quote(encode_path(path)), "uriBaseId": "%SRCROOT%"}
    place = {"artifactLocation": file, "region": {"startLine": line or 1}}
    return {**finding, "locations": [{"physicalLocation": place}]}
