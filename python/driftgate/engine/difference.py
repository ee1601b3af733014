"""Tells the violations that a change adds from those that it only moves."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from driftgate.engine.violation import Violation
from driftgate.languages import PYTHON_SUFFIXES, SCRIPT_SUFFIXES
from driftgate.memo import Memo
from driftgate.trees.tree import Tree

_Key = tuple[str, str, str]
_Lines = Mapping[str, list[bytes]]


def added_violations(
    before: Iterable[Violation],
    after: Iterable[Violation],
    origins: Mapping[str, str],
    trees: tuple[Tree, Tree],
) -> list[Violation]:
    """One rule's new violations. `origins` gives each renamed file's old path."""
    renamed = {old: new for new, old in origins.items()}
    old, new = _grouped(before, renamed), _grouped(after, {})
    old_lines, new_lines = map(_lines_by_path, trees)
    added: list[Violation] = []
    for key, violations in new.items():
        earlier = old.get(key, [])
        if len(violations) > len(earlier):
            added += _newest(earlier, old_lines, violations, new_lines) if earlier else violations
    return added


def _grouped(violations: Iterable[Violation], renamed: Mapping[str, str]) -> dict[_Key, list[Violation]]:
    groups = defaultdict(list)
    for violation in violations:
        path, target = (renamed.get(each, each) for each in (violation.path, violation.target))
        groups[path, _module(target), violation.subject].append(violation)
    return groups


def _module(path: str) -> str:
    """The same for every way to spell one module, so that creating an imported file adds nothing."""
    if path.endswith(SCRIPT_SUFFIXES + PYTHON_SUFFIXES):
        path = path.rpartition(".")[0].removesuffix(".d")
    return path.removesuffix("/index").removesuffix("/__init__")


def _lines_by_path(tree: Tree) -> _Lines:
    return Memo(lambda path: tree.read(path).split(b"\n"))


def _newest(
    earlier: list[Violation], old_lines: _Lines, now: list[Violation], new_lines: _Lines
) -> list[Violation]:
    """Of several alike, those whose lines look least like the earlier ones."""
    remaining, unmatched = now, len(earlier)
    for context in (1, 0):
        known = Counter(_around(old_lines, violation, context) for violation in earlier)
        unknown = []
        for violation in remaining:
            text = _around(new_lines, violation, context)
            if unmatched and known[text]:
                known[text] -= 1
                unmatched -= 1
            else:
                unknown.append(violation)
        remaining = unknown
    return remaining[unmatched:]


def _around(lines: _Lines, violation: Violation, context: int) -> tuple[bytes, ...]:
    start = max(violation.line - 1 - context, 0)
    return tuple(line.strip() for line in lines[violation.path][start : violation.line + context])
