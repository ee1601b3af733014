"""Reads a decision from the reviewer's last message."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from driftgate.errors import InputError
from driftgate.rules.js_regex import JsRegex
from driftgate.scoring.table import Decision

VERDICT_PATTERN = "^VERDICT: (APPROVED|REJECTED)"

_DECISIONS: Mapping[str, Decision] = {"APPROVED": "ACCEPT", "REJECTED": "REJECT"}
# The protocol's pattern is JavaScript's, where a line ends at these four and at nothing else.
_LINE_END = re.compile("[\n\r\u2028\u2029]")


@dataclass(frozen=True)
class Verdict:
    decision: Decision | None = None
    line: str | None = None
    conflicting: bool = False
    """A later line gives the other verdict."""


def compile_pattern(pattern: str | None) -> JsRegex:
    """None stands for the protocol's own."""
    pattern = VERDICT_PATTERN if pattern is None else pattern
    if not all(word in pattern for word in _DECISIONS):
        raise InputError("decisionRules.verdictPattern: it must match APPROVED and REJECTED")
    try:
        return JsRegex(pattern)
    except InputError as error:
        raise InputError(f"decisionRules.verdictPattern: {error}") from None


def read_verdict(text: str, pattern: str | None = None) -> Verdict:
    """The first matching line decides. A pattern that backtracks too much gives no verdict."""
    compiled = compile_pattern(pattern)
    found = []
    for line in _LINE_END.split(text):
        try:
            match = compiled.search(line)
        except InputError:
            return Verdict()
        if match and (word := re.search("|".join(_DECISIONS), match.groups[0] or "")):
            found.append((_DECISIONS[word[0]], line))
    if not found:
        return Verdict()
    return Verdict(*found[0], conflicting=len({decision for decision, _ in found}) > 1)
