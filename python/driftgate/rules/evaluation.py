"""What becomes of a rule's findings: its level, waivers, and files that cannot be read."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence

from driftgate.graph.import_graph import ImportGraph
from driftgate.languages import UNREAD_SUFFIXES
from driftgate.rules.finding import ERROR, UNVERIFIED, VIOLATION, WARN, Finding
from driftgate.rules.rule import Rule
from driftgate.rules.waivers import apply_waiver, mention_waiver


def evaluate(
    rule: Rule, graph: ImportGraph, paths: Sequence[str], graph_paths: Sequence[str] | None
) -> list[Finding]:
    """A rule's findings in `paths` by themselves and, unless it is None, in `graph_paths` with others."""
    findings = list(rule.check_files(graph, paths))
    if graph_paths is not None and rule.uses_graph:
        findings += rule.check_graph(graph, graph_paths)
    return [each if each.kind == ERROR else apply_waiver(graph, rule, each) for each in findings]


def present(
    rule: Rule, graph: ImportGraph, findings: Iterable[Finding], blamed: Container[str]
) -> Iterator[Finding]:
    """Findings as they are shown. A file that cannot be read is an error only if it is among `blamed`."""
    for finding in _first_of_each_family(findings):
        if finding.kind != ERROR:
            finding = mention_waiver(graph, rule, rule.explain(graph, finding))
        elif finding.target in blamed and rule.level == "block":
            finding = finding._replace(path=finding.target, target="")
        else:
            where = "it" if finding.target == finding.path else finding.target
            message = f"is not checked, since {where} cannot be read: line {finding.line}: {finding.message}"
            yield finding._replace(line=1, message=message, kind=UNVERIFIED, target="")
            continue
        yield _at_level(rule, finding)


def unread_languages(rule: Rule, graph: ImportGraph, paths: Iterable[str]) -> Iterator[Finding]:
    """One warning for each language in which the rule governs some of `paths`, and cannot read them."""
    unread = sorted(
        filter(graph.is_file, rule.files.select(each for each in paths if each.endswith(UNREAD_SUFFIXES)))
    )
    counts = Counter(path.rpartition(".")[2] for path in unread)
    for ending, count in counts.items():
        path = next(path for path in unread if path.endswith(f".{ending}"))
        others = f", nor are {count - 1:,} more" if count > 1 else ""
        problem = f"is not checked{others}: driftgate cannot read the imports of .{ending} files."
        yield _at_level(rule, rule.finding(path, 1, problem, kind=UNVERIFIED, subject=f"language:{ending}"))


def _at_level(rule: Rule, finding: Finding) -> Finding:
    if finding.kind == VIOLATION or (finding.kind == UNVERIFIED and rule.blocks_unverified):
        return finding._replace(kind=VIOLATION if rule.level == "block" else WARN)
    return finding


def _first_of_each_family(findings: Iterable[Finding]) -> Iterator[Finding]:
    seen = set()
    for finding in findings:
        if not finding.family or (finding.kind, finding.family) not in seen:
            seen.add((finding.kind, finding.family))
            yield finding
