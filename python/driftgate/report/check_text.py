"""A check's outcome as lines for a terminal, and as GitHub's workflow commands."""

from collections import Counter
from collections.abc import Iterator

from driftgate.check.outcome import Outcome, Problem
from driftgate.report.text import counted, plain

_MAX_CHAINS = 5


def render_text(outcome: Outcome) -> str:
    """The findings and a summary. Problems are for stderr: see `describe`."""
    return "".join(f"{plain(line)}\n" for line in (*_findings(outcome), *_summary(outcome)))


def _findings(outcome: Outcome) -> Iterator[str]:
    """One import that closes a cycle or a chain can put hundreds of files at fault. Its own comes first."""
    chains: Counter[str] = Counter()
    for each in outcome.violations:
        chains[each.rule] += bool(each.chain) and outcome.mode != "all"
        if not each.chain or chains[each.rule] <= _MAX_CHAINS:
            yield f"{_place(each.path, each.line)}[{each.rule}] {each.message}"
    for rule, count in chains.items():
        if count > _MAX_CHAINS:
            yield f"[{rule}] and {count - _MAX_CHAINS:,} more; `driftgate check --json` lists them all."


def describe(problem: Problem) -> str:
    return plain(f"{_place(problem.path, problem.line)}{problem.message}")


def _place(path: str | None, line: int | None) -> str:
    if not path:
        return ""
    return f"{path}:{line}: " if line else f"{path}: "


def _summary(outcome: Outcome) -> Iterator[str]:
    yield from (f"Note: {note}" for note in outcome.notes)
    for result in outcome.prose:
        if result.status == "skipped":
            yield f'Prose rule "{result.rule}" was not asked: {result.reason}.'
        elif result.status == "pass" and result.stage:
            yield f'Prose rule "{result.rule}" holds, by the {result.stage} gate.'
    if outcome.cascade:
        ledger, study = outcome.cascade["ledger"], outcome.cascade["study"]
        calls = counted(sum(result.calls for result in outcome.prose), "model call")
        source = f"thresholds from study {study[:12]}" if study else "thresholds from no study"
        yield f"{calls}, ${float(ledger['totalUsd']):.4f} of ${float(ledger['capUsd']):.2f}; {source}."
    if outcome.verdict == "error":
        return
    count = counted(len(outcome.violations), "violation") if outcome.violations else "no violations"
    rules = counted(len({rule.id for rule in outcome.rules}), "rule")
    if outcome.changed_files is None:
        found = f"{count} of {rules} in the whole tree"
    else:
        found = f"{counted(outcome.changed_files, 'changed file')}, {count} added ({rules})"
    yield f"{'Fail' if outcome.violations else 'Pass'}: {found}."


def render_github(outcome: Outcome) -> str:
    lines = [_annotation(each.message, each.path, each.line, each.rule) for each in outcome.violations]
    lines += [
        _annotation(each.message, each.path, each.line, "could not decide") for each in outcome.problems
    ]
    # The runner also obeys the older `##[command]` form, anywhere in a line that is no command itself.
    lines += [plain(line).replace("##[", "## [") for line in _summary(outcome)]
    return "".join(f"{line}\n" for line in lines)


def _annotation(message: str, path: str | None, line: int | None, title: str) -> str:
    properties = {"file": path, "line": path and line, "title": f"driftgate: {title}"}
    spelled = (
        f"{name}={_escape(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    return f"::error {','.join(spelled)}::{_escape(message)}"


def _escape(text: str) -> str:
    return plain(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))
