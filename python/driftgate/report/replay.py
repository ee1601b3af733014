"""A replay as lines for a terminal, and as JSON (`schemas/replay`)."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from driftgate.check.result import ReplayedCommit
from driftgate.report.check_json import json_findings
from driftgate.report.check_text import describe, finding_line, spending_line
from driftgate.report.text import counted, percent, plain
from driftgate.rules.finding import Finding

_MOST_SHOWN = 3


def replay_document(commits: Sequence[ReplayedCommit]) -> dict[str, Any]:
    """What `replay --json` prints."""
    verdicts = Counter(each.result.verdict for each in commits)
    return {
        "schemaVersion": 1,
        "summary": {
            "commits": len(commits),
            "blocked": verdicts["fail"],
            "warned": sum(bool(each.result.warnings) for each in commits),
            "undecided": verdicts["error"],
        },
        "rules": [
            {"rule": rule, "blocked": _count(found, blocking=True), "warned": _count(found, blocking=False)}
            for rule, found in _by_rule(commits).items()
        ],
        "prose": [{"rule": rule, **counts} for rule, counts in _prose_counts(commits).items()],
        "cascade": _cascade(commits),
        "commits": [
            {
                "commit": each.commit,
                "subject": each.subject,
                "changedFiles": each.result.changed_files,
                **json_findings(each.result),
            }
            for each in commits
        ],
    }


def render_replay(commits: Sequence[ReplayedCommit]) -> str:
    """The findings by rule and commit, and a summary."""
    return "".join(f"{plain(line)}\n" for line in _lines(commits))


def _lines(commits: Sequence[ReplayedCommit]) -> Iterator[str]:
    titles = {each.commit: f"  {each.commit[:10]} {each.subject}" for each in commits}
    for rule, found in _by_rule(commits).items():
        blocked, warned = (counted(_count(found, blocking=each), "commit") for each in (True, False))
        yield f"[{rule}] would have blocked {blocked}, and warned of {warned}"
        for commit, findings in found.items():
            yield titles[commit]
            yield from _first_few([f"    {finding_line(each)}" for each in findings], "    ")
        yield ""
    by_problem: dict[str, list[str]] = defaultdict(list)
    for each in commits:
        for problem in each.result.errors:
            by_problem[describe(problem)].append(titles[each.commit])
    for problem_text, stopped in by_problem.items():
        yield f"Could not decide: {problem_text}"
        yield from _first_few(stopped, "  ")
        yield ""
    prose, cascade = _prose_counts(commits), _cascade(commits)
    for rule, counts in prose.items():
        yield (
            f'Prose rule "{rule}" applied to {counted(counts["applied"], "commit")}, fired on '
            f"{counts['fired']:,}, and went unjudged on {counts['unjudged']:,}."
        )
    if cascade:
        yield spending_line(cascade)
    verdicts = Counter(each.result.verdict for each in commits)
    rules = "rules" if prose else "exact rules"
    yield (
        f"Of {counted(len(commits), 'commit')}, today's {rules} would have blocked {verdicts['fail']:,} "
        f"({percent(verdicts['fail'] / len(commits))}), warned of "
        f"{sum(bool(each.result.warnings) for each in commits):,}, and left {verdicts['error']:,} undecided."
    )


def _prose_counts(commits: Sequence[ReplayedCommit]) -> dict[str, dict[str, int]]:
    """For each prose rule that was asked, its numbers of commits."""
    statuses: dict[str, Counter[str]] = defaultdict(Counter)
    for asked in (asked for each in commits for asked in each.result.prose):
        statuses[asked.rule][asked.status] += 1
    return {
        rule: {"applied": counts.total(), "fired": counts["fail"], "unjudged": counts["unjudged"]}
        for rule, counts in sorted(statuses.items())
    }


def _cascade(commits: Sequence[ReplayedCommit]) -> Mapping[str, Any] | None:
    """The ledger runs on from commit to commit, so the newest has the totals."""
    return next((each.result.cascade for each in commits if each.result.cascade), None)


def _first_few(lines: list[str], indent: str) -> Iterator[str]:
    yield from lines[:_MOST_SHOWN]
    if len(lines) > _MOST_SHOWN:
        yield f"{indent}and {len(lines) - _MOST_SHOWN:,} more; --json lists them all"


def _by_rule(commits: Sequence[ReplayedCommit]) -> dict[str, dict[str, list[Finding]]]:
    """Each rule's findings by commit. The rule that blocks most comes first."""
    rules: dict[str, dict[str, list[Finding]]] = defaultdict(lambda: defaultdict(list))
    for each in commits:
        for finding in (*each.result.violations, *each.result.warnings):
            rules[finding.rule][each.commit].append(finding)
    return dict(sorted(rules.items(), key=lambda rule: (-_count(rule[1], blocking=True), rule[0])))


def _count(by_commit: dict[str, list[Finding]], *, blocking: bool) -> int:
    return sum(any((each.kind == "violation") == blocking for each in found) for found in by_commit.values())
