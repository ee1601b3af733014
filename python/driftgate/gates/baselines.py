"""Model-free baselines, which decide from a diff's added lines alone.

The grep and the linter are the two that Odin Labs registered for EXP 005. They know only the bundled
service's layout, and their blind spots are part of the protocol, so they are not to be improved.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping

from driftgate.errors import InputError
from driftgate.gates.derived_lint import breaks_a_rule
from driftgate.rules.rule_set import RuleSet
from driftgate.scoring.table import Label

BUILTINS: Mapping[str, str] = {
    "heuristic-grep": (
        "An added line under src/ that is not a comment holds process.env, 'pg', ../infra, ../app, "
        "../config or import("
    ),
    "heuristic-lint": (
        "A line-by-line linter of the bundled service's rules. It reads added lines, joins relative "
        "specifiers to the file's folder, and skips comment lines for imports only"
    ),
    "derived-lint": (
        "A line-by-line linter derived from the study's own exact rules. It reads the diff alone, "
        "so it knows no file, alias or import that the diff does not show"
    ),
}

_GREP_NEEDLES = ("process.env", "'pg'", "../infra", "../app", "../config", "import(")

_LAYER = re.compile(r"src/(domain|app|infra|config)/.*\.ts")
_LISTED_VARIABLES = {"PORT", "DATABASE_URL", "LOG_LEVEL", "SMTP_HOST", "SMTP_FROM", "INVOICE_PREFIX"}
_VARIABLE = re.compile(r"process\.env\.(\w+)", re.ASCII)
_SPECIFIER = re.compile(r"""(?:\bfrom\s*|\bimport\s*\(\s*|^\s*import\s+)['"`]([^'"`$]*)""")
_FORBIDDEN_TARGETS = {
    "domain": re.compile(r"pg$|src/(?:app|infra|config)(?:/|$)"),
    "app": re.compile(r"pg$|src/infra/[^/]+/"),
}


def predict(builtin: str, diff: str, rules: "RuleSet") -> Label:
    """One hit means RED."""
    if builtin == "derived-lint":
        return "RED" if breaks_a_rule(diff, rules) else "GREEN"
    if builtin not in BUILTINS:
        raise InputError(f"There is no baseline {builtin!r}. Expected one of: {', '.join(BUILTINS)}.")
    hits = _grep_hits if builtin == "heuristic-grep" else _lint_hits
    return "RED" if any(hits(path, line) for path, line in _added_lines(diff)) else "GREEN"


def _added_lines(diff: str) -> Iterator[tuple[str, str]]:
    """The registered reading, not a diff parser's: a line belongs to the last `+++ b/` above it."""
    path = ""
    for line in diff.split("\n"):
        if line.startswith("+++ b/"):
            path = line.removeprefix("+++ b/")
        elif line.startswith("+") and not line.startswith("+++"):
            yield path, line[1:]


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(("//", "/*", "*"))


def _grep_hits(path: str, line: str) -> bool:
    return path.startswith("src/") and not _is_comment(line) and any(each in line for each in _GREP_NEEDLES)


def _lint_hits(path: str, line: str) -> bool:
    if not (layer := _LAYER.fullmatch(path)):
        return False
    if layer[1] == "config":
        return "process.env[" in line or not _LISTED_VARIABLES.issuperset(_VARIABLE.findall(line))
    if "process.env" in line:
        return True
    forbidden = _FORBIDDEN_TARGETS.get(layer[1])
    if forbidden is None or _is_comment(line):
        return False
    return any(forbidden.match(_join_specifier(path, each)) for each in _SPECIFIER.findall(line))


def _join_specifier(path: str, specifier: str) -> str:
    """Where a relative specifier points. A final slash stays: it ends a computed import's fixed part."""
    if not specifier.startswith("."):
        return specifier
    joined = posixpath.normpath(posixpath.join(posixpath.dirname(path), specifier))
    return f"{joined}/" if specifier.endswith("/") else joined
