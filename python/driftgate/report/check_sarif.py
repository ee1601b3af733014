"""A check's result as SARIF 2.1.0, with the fields that GitHub's code scanning requires."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import quote

from driftgate.check.result import CheckResult
from driftgate.rules.finding import Finding
from driftgate.trees.paths import encode_path
from driftgate.version import __version__

_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LONGEST_DESCRIPTION = 1024  # GitHub's limit
_ABOUT_THE_RULE_FILE = "The rule file must stay readable and current, and an edit that loosens it is named."


def sarif_document(result: CheckResult) -> dict[str, Any]:
    """What `check --format sarif` prints."""
    findings = [*result.violations, *result.warnings]
    sentences: dict[str, dict[str, None]] = {}
    for rule in (rule for file in result.rule_files for rule in file.rules):
        sentences.setdefault(rule.id, {})[f"{rule.describe()} {rule.why}".strip()] = None
    for each in findings:
        sentences.setdefault(each.rule, {_ABOUT_THE_RULE_FILE: None})
    rules = [_rule(name, " ".join(texts)) for name, texts in sentences.items()]
    run: dict[str, Any] = {
        "tool": {"driver": {"name": "driftgate", "version": __version__, "rules": rules}},
        "invocations": [
            {
                "executionSuccessful": not result.errors,
                "toolExecutionNotifications": [_message("error", *problem) for problem in result.errors],
            }
        ],
    }
    # In SARIF an empty list of results says that all is well; a run that could not decide has none.
    if result.verdict != "error":
        fallback = result.rule_files[0].file if result.rule_files else None
        run["results"] = [
            {
                "ruleId": each.rule,
                **_message(
                    "error" if each.kind == "violation" else "warning",
                    each.message,
                    each.path or fallback,
                    each.line,
                ),
                "partialFingerprints": {"primaryLocationLineHash": fingerprint},
            }
            for each, fingerprint in zip(findings, _fingerprints(findings), strict=True)
        ]
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(name: str, text: str) -> dict[str, Any]:
    description = {"text": text[:_LONGEST_DESCRIPTION]}
    return {
        "id": name,
        "shortDescription": description,
        "fullDescription": description,
        "help": {"text": text},
    }


def _fingerprints(findings: Sequence[Finding]) -> Iterator[str]:
    """They leave out the line and the wording, so an alert stays the same one while its file is edited."""
    seen: Counter[str] = Counter()
    for each in findings:
        place = each.family or f"{each.path}\0{each.target}\0{each.subject}\0{each.excerpt}"
        identity = f"{each.rule}\0{place}"
        digest = hashlib.sha256(identity.encode(errors="backslashreplace")).hexdigest()[:16]
        seen[digest] += 1
        yield f"{digest}:{seen[digest]}"


def _message(level: str, text: str, path: str | None, line: int | None) -> dict[str, Any]:
    # Brackets would make a link of a user's text.
    message = {"level": level, "message": {"text": text.replace("](", "\\](")}}
    if not path:
        return message
    file = {"uri": quote(encode_path(path)), "uriBaseId": "%SRCROOT%"}
    region = {"startLine": line or 1}
    return {**message, "locations": [{"physicalLocation": {"artifactLocation": file, "region": region}}]}
