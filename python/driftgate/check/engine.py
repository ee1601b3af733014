"""The engine, in the shape that the rest of check/ expects of it."""

import tomllib
from typing import Any, NamedTuple

from driftgate.compat import rule_files
from driftgate.rules import analysis, unmatched
from driftgate.rules.model import Rule, RuleSet
from driftgate.rules.render import render_rule
from driftgate.rules.toml_rules import _without_braces as without_braces

__all__ = ["Analysis", "Finding", "GraphCache", "RuleSet", "as_finding", "load_rules", "without_braces"]

Rule.describe = render_rule  # type: ignore[attr-defined]
Rule.named_globs = unmatched._globs  # type: ignore[attr-defined]


class Finding(NamedTuple):
    rule: str
    path: str
    line: int
    message: str
    kind: str = "violation"
    severity: str = "high"
    target: str = ""
    subject: str = ""
    chain: tuple[str, ...] = ()


def as_finding(violation: Any) -> Finding:
    return Finding(**{name: getattr(violation, name) for name in Finding._fields if hasattr(violation, name)})


def load_rules(data: bytes, source: str, folder: str) -> RuleSet:
    rules = rule_files.load_rules(data, source, folder)
    tables = [] if rules.extraction else tomllib.loads(data.decode("utf-8-sig"))["rule"]
    return rules.replace(tables={table["id"]: table for table in tables}, settings=((), ()))


class GraphCache(NamedTuple):
    root: str
    slot: str


class Analysis:
    def __init__(self, rules: RuleSet, tree: Any, cache: Any = None) -> None:
        self._analysis = analysis.Analysis(rules, tree)
        self._analysis._globs_match_base = True

    def findings(self) -> list[Finding]:
        return list(map(as_finding, self._analysis.violations()))

    def added(self, changed: Any, follow_renames: bool = False) -> list[Finding]:
        return list(map(as_finding, self._analysis.added(changed)))

    def advanced(self, changed: Any, tree: Any) -> "Analysis":
        return Analysis(self._analysis.rules, tree)

    def save(self) -> None:
        pass
