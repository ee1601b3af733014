"""A check's result as lines for a terminal, and as GitHub's workflow commands."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from driftgate.check.result import CheckResult, Problem
from driftgate.report.text import counted, plain
from driftgate.rules.finding import STALE_RULE, UNVERIFIED, Finding

_MOST_ALIKE = 5
_MOST_PROSE_RULES = 3


def render_text(result: CheckResult) -> str:
    """The findings and a summary. Errors are for stderr: see `describe`."""
    findings = _abridged([*result.violations, *result.warnings], result.mode == "all")
    return "".join(f"{plain(line)}\n" for line in (*findings, *_summary(result)))


def describe(problem: Problem) -> str:
    """An error on one line, with its place."""
    return plain(f"{_place(problem.path, problem.line)}{problem.message}")


def finding_line(finding: Finding) -> str:
    """A violation or a warning, with its place and rule."""
    label = "" if finding.kind == "violation" else "warning: "
    return f"{_place(finding.path, finding.line)}{label}[{finding.rule}] {finding.message}"


def _abridged(findings: Iterable[Finding], is_whole_tree: bool) -> Iterator[str]:
    """One import that closes a cycle or a chain can put hundreds of files at fault. Its own comes first.

    Likewise one deleted folder can leave many globs stale, and one broken manifest many files unchecked.
    """
    alike: Counter[tuple[str, str]] = Counter()
    for each in findings:
        group = None if is_whole_tree else _group(each)
        if group:
            alike[group] += 1
        if not group or alike[group] <= _MOST_ALIKE:
            yield finding_line(each)
    for (heading, _), count in alike.items():
        if count > _MOST_ALIKE:
            yield f"{heading} and {count - _MOST_ALIKE:,} more; `driftgate check --json` lists them all."


def _group(finding: Finding) -> tuple[str, str] | None:
    """The heading of the findings that are like this one, and what else they share."""
    if finding.chain:
        return f"[{finding.rule}]", ""
    if finding.kind == STALE_RULE:
        return "Stale rules:", ""
    return ("The same warning:", finding.message) if finding.kind == UNVERIFIED else None


def _place(path: str | None, line: int | None) -> str:
    if not path:
        return ""
    return f"{path}:{line}: " if line else f"{path}: "


def _summary(result: CheckResult) -> Iterator[str]:
    yield from (f"Note: {note}" for note in result.notes)
    yield from _prose_lines(result)
    if result.cascade:
        yield spending_line(result.cascade)
    if result.preview is not None:
        from driftgate.check.prose.preview import preview_lines  # Only a dry run has one.

        yield from preview_lines(result.preview)
    if result.verdict == "error":
        return
    count = counted(len(result.violations), "violation") if result.violations else "no violations"
    rules = counted(len({(file.file, rule.id) for file in result.rule_files for rule in file.rules}), "rule")
    warnings = f", {counted(len(result.warnings), 'warning')}" if result.warnings else ""
    if result.changed_files is None:
        found = f"{count} of {rules} in the whole tree{warnings}"
    else:
        found = f"{counted(result.changed_files, 'changed file')}, {count} added{warnings} ({rules})"
    yield f"{'Fail' if result.violations else 'Pass'}: {found}."


def _prose_lines(result: CheckResult) -> Iterator[str]:
    """Rules taken from an agent's instructions can be a hundred, so those that fared alike are counted."""
    by_fate: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in result.prose:
        if each.status == "skipped":
            by_fate[f"was not asked: {each.reason}", f"were not asked: {each.reason}"].append(each.rule)
        elif each.status == "pass" and each.stage:
            by_fate[f"holds, by the {each.stage} gate", f"hold, by the {each.stage} gate"].append(each.rule)
    for (of_one, of_many), rules in by_fate.items():
        if len(rules) > _MOST_PROSE_RULES:
            yield f"{len(rules):,} prose rules {of_many}."
        else:
            yield from (f'Prose rule "{rule}" {of_one}.' for rule in rules)


def spending_line(cascade: Mapping[str, Any]) -> str:
    """What prose rules cost, and where their thresholds come from."""
    ledger, study = cascade["ledger"], cascade["study"]
    calls = counted(cascade["calls"], "model call")
    if cascade["cachedAnswers"]:
        calls += f" and {counted(cascade['cachedAnswers'], 'cached answer')}"
    source = f"thresholds from study {study[:12]}" if study else "thresholds from no study"
    return f"{calls}, ${float(ledger['totalUsd']):.4f} of ${float(ledger['capUsd']):.2f}; {source}."


def render_github(result: CheckResult) -> str:
    """Annotations. GitHub keeps ten of each level and logs the rest as bare text, so each names its place."""
    lines = [
        _annotation(level, finding_line(each), each.path, each.line, each.rule)
        for level, findings in (("error", result.violations), ("warning", result.warnings))
        for each in findings
    ]
    lines += [
        _annotation("error", describe(each), each.path, each.line, "could not decide")
        for each in result.errors
    ]
    # The runner also obeys the older `##[command]` form, anywhere in a line that is no command itself.
    lines += [plain(line).replace("##[", "## [") for line in _summary(result)]
    return "".join(f"{line}\n" for line in lines)


def _annotation(level: str, text: str, path: str | None, line: int | None, title: str) -> str:
    properties = {"file": path, "line": path and line, "title": f"driftgate: {title}"}
    spelled = (
        f"{name}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    # The runner prints the text as a line of the log, where a line break could start a command.
    return f"::{level} {','.join(spelled)}::{_escape(plain(text))}"


def _escape(text: str) -> str:
    return plain(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
