"""What `explain` and `test` print."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from driftgate.check.inspection.explanation import Explanation, Route
from driftgate.check.inspection.rule_tests import RuleTest
from driftgate.report.text import counted, plain

_MOST_LISTED = 12
_MARKS = {"passed": "ok  ", "failed": "FAIL", "skipped": "skip"}


def render_explanation(explanation: Explanation) -> str:
    """A file's rules, and what it may import."""
    return _text(_explanation_lines(explanation))


def render_route(route: Route) -> str:
    """A chain of imports, one on each line."""
    start, end = route.start or ".", route.end or "."
    how = f"in {counted(len(route.steps), 'import')}:"
    lines = [
        f"{start} reaches {end} {how}" if route.steps else f"No chain of imports leads from {start} to {end}."
    ]
    for step in route.steps:
        kinds = f" ({', '.join(step.kinds)})" if step.kinds else ""
        lines.append(f"  {step.path}:{step.line} imports {step.target}{kinds}")
    if route.forbidden_by:
        lines.append(f"A direct import is forbidden by {', '.join(route.forbidden_by)}.")
    return _text(lines)


def render_rule_tests(tests: Sequence[RuleTest]) -> str:
    """One line for each test, under its rule file if there are several, and a summary."""
    lines = []
    files = list(dict.fromkeys(test.file for test in tests))
    for file in files:
        lines += [f"{file}:"] if files[1:] else []
        in_file = (each for each in tests if each.file == file)
        # A prose rule has dozens of examples, all skipped for the same reason.
        for _, alike in groupby(
            in_file, lambda each: each._replace(example=0) if each.status == "skipped" else each
        ):
            test, *others = alike
            numbers = (
                f"examples {test.example} to {others[-1].example}" if others else f"example {test.example}"
            )
            example = f"{numbers}: " if test.example else ""
            lines.append(f"{_MARKS[test.status]} [{test.rule}] {example}{test.message}")
    counts = Counter[str](test.status for test in tests)
    return _text([*lines, ", ".join(f"{counts[status]:,} {status}" for status in _MARKS) + "."])


def as_document(result: NamedTuple) -> dict[str, Any]:
    """What `--json` prints for `explain` and `graph`."""
    return {"schemaVersion": 1, **_as_json(result)}


def rule_tests_document(tests: Sequence[RuleTest]) -> dict[str, Any]:
    """What `test --json` prints."""
    has_failed = any(test.status == "failed" for test in tests)
    return {"schemaVersion": 1, "verdict": "fail" if has_failed else "pass", "tests": _as_json(tests)}


def _as_json(value: Any) -> Any:
    """Its fields' names are in camel case."""
    if hasattr(value, "_asdict"):
        return {_camel_case(name): _as_json(each) for name, each in value._asdict().items()}
    return list(map(_as_json, value)) if isinstance(value, list | tuple) else value


def _explanation_lines(explanation: Explanation) -> Iterator[str]:
    name = explanation.path if explanation.exists else f"{explanation.path} (a new file)"
    if not explanation.rules:
        yield f"No rule governs {name}."
        return
    yield f"{name} is under {counted(len({(each.file, each.id) for each in explanation.rules}), 'rule')}:"
    is_nested = any("/" in rule.file for rule in explanation.rules)
    for rule in explanation.rules:
        notes = ["prose"] * rule.is_prose + ["only warns"] * (rule.level == "warn") + [rule.file] * is_nested
        yield f"  [{rule.id}]{' (' + ', '.join(notes) + ')' if notes else ''} {rule.description}"
        yield from [f"    Why: {rule.why}"] if rule.why else ()
    if explanation.must_not_import:
        yield f"It must not import: {_listed(explanation.must_not_import)}"
        yield f"It may import: {_listed(explanation.may_import) or 'no other file of the project'}"
    for ban in explanation.package_bans:
        names = "all" if "*" in ban.forbidden else _listed(ban.forbidden)
        yield f"Forbidden packages: {names}" + (f", but for {_listed(ban.allowed)}" if ban.allowed else "")


def _listed(names: Sequence[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more:,} more (see --json)" if more > 0 else "")


def _camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(word.title() for word in others)


def _text(lines: Iterable[str]) -> str:
    return "".join(f"{plain(line)}\n" for line in lines)
