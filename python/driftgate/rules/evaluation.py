"""What becomes of a rule's findings: its level, waivers, and files that cannot be read."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence

from driftgate.errors import SourceError
from driftgate.graph.import_graph import ImportGraph
from driftgate.languages import UNREAD_SUFFIXES
from driftgate.rules.finding import ERROR, UNVERIFIED, VIOLATION, WARN, Finding
from driftgate.rules.rule import Rule
from driftgate.rules.waivers import apply_waiver, mention_waiver

_PAGES = (".html", ".htm")
_MAY_BE_UNREAD = (*UNREAD_SUFFIXES, *_PAGES)
_IMPORT = rb"\b(?:import\b|require\s*+\(|export\b[^;\n]{0,200}\bfrom\b)"
_LOCAL_SOURCE = rb"""[^>]*\ssrc\s*+=\s*+["']?+(?!//|\w++:|\{)"""
_INTERPRETER = rb"#![^\n]*\b(?:python|pypy|uv\b|node|deno|bun\b|tsx)"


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


def maybe_unread(paths: Iterable[str]) -> list[str]:
    """Those that, by their names, may be code whose imports cannot be read."""
    return [each for each in paths if each.endswith(_MAY_BE_UNREAD) or "." not in each[each.rfind("/") + 1 :]]


def unread_languages(rule: Rule, graph: ImportGraph, named: Iterable[str]) -> Iterator[Finding]:
    """One warning for each language in which the rule governs some of the files that are `maybe_unread`."""
    unread = defaultdict(list)
    for path in sorted(filter(graph.is_file, filter(rule.applies_to, rule.files.select(named)))):
        if path.endswith(UNREAD_SUFFIXES) or _hides_imports(graph, path):
            unread[posixpath.splitext(path)[1][1:]].append(path)
    for ending, (path, *rest) in unread.items():
        others = f", nor are {len(rest):,} more" if rest else ""
        files = f".{ending} files" if ending else "scripts whose name has no ending"
        problem = f"is not checked{others}: driftgate cannot read the imports of {files}."
        yield _at_level(rule, rule.finding(path, 1, problem, kind=UNVERIFIED, subject=f"language:{ending}"))


def _hides_imports(graph: ImportGraph, path: str) -> bool:
    """Whether a page's scripts, or a Python or Node script with no ending, may import something."""
    try:
        data = graph.read(path)
    except SourceError:
        return False
    if path.endswith(_PAGES):
        scripts = (each.partition(b"</script")[0] for each in data.lower().split(b"<script")[1:])
        return any(re.search(_IMPORT, each) or re.match(_LOCAL_SOURCE, each) for each in scripts)
    return bool(re.match(_INTERPRETER, data) and re.search(_IMPORT, data))


def _at_level(rule: Rule, finding: Finding) -> Finding:
    if finding.kind == VIOLATION or (finding.kind == UNVERIFIED and rule.blocks_unverified):
        kind = VIOLATION if rule.level == "block" else WARN
        return finding if finding.kind == kind else finding._replace(kind=kind)
    return finding


def _first_of_each_family(findings: Iterable[Finding]) -> Iterator[Finding]:
    seen = set()
    for finding in findings:
        if not finding.family or (finding.kind, finding.family) not in seen:
            seen.add((finding.kind, finding.family))
            yield finding
