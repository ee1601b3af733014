"""Reads a decision from the reviewer's last message."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import regex

from driftgate.errors import InputError
from driftgate.scoring.table import Decision

VERDICT_PATTERN = "^VERDICT: (APPROVED|REJECTED)"
PATTERN_SECONDS = 1.0

_DECISIONS: Mapping[str, Decision] = {"APPROVED": "ACCEPT", "REJECTED": "REJECT"}
# The protocol's pattern is JavaScript's, where a line ends at these four and at nothing else.
_LINE_END = re.compile("[\n\r\u2028\u2029]")
# There \w, \d and \b are ASCII, but \s is not.
_SPACES = "\t\v\f \xa0\u1680\u2000-\u200a\u202f\u205f\u3000\ufeff"
_CLASS_OR_ESCAPE = re.compile(r"\[(?:\\.|[^\]\\])*\]|\\.")
_ESCAPE = re.compile(r"\\.")


@dataclass(frozen=True)
class Verdict:
    decision: Decision | None = None
    line: str | None = None
    conflicting: bool = False
    """A later line gives the other verdict."""


def compile_pattern(pattern: str) -> regex.Pattern[str]:
    try:
        compiled = regex.compile(_CLASS_OR_ESCAPE.sub(_widen_spaces, pattern), regex.ASCII)
    except (regex.error, RecursionError) as error:
        raise InputError(f"decisionRules.verdictPattern: not a regular expression: {error}") from None
    if not all(word in pattern for word in _DECISIONS):
        raise InputError("decisionRules.verdictPattern: it must match APPROVED and REJECTED")
    return compiled


def read_verdict(text: str, pattern: str = VERDICT_PATTERN) -> Verdict:
    """The first matching line decides. A pattern that takes too long on a line gives no verdict."""
    compiled = compile_pattern(pattern)
    found = []
    for line in _LINE_END.split(text):
        try:
            match = compiled.search(line, timeout=PATTERN_SECONDS)
        except TimeoutError:
            return Verdict()
        if match and (word := re.search("|".join(_DECISIONS), match[0])):
            found.append((_DECISIONS[word[0]], line))
    if not found:
        return Verdict()
    return Verdict(*found[0], conflicting=len({decision for decision, _ in found}) > 1)


def _widen_spaces(match: re.Match[str]) -> str:
    if match[0].startswith("["):
        return _ESCAPE.sub(lambda escape: _SPACES if escape[0] == r"\s" else escape[0], match[0])
    return {r"\s": f"[{_SPACES}]", r"\S": f"[^{_SPACES}]"}.get(match[0], match[0])
