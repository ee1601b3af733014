"""Runs each rule's examples on the real tree, and shows that each exact rule can fail."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest
from typing import Literal, NamedTuple

from driftgate.check.inspection.loaded import Loaded
from driftgate.check.inspection.plants import Site, forbids_anything, plants
from driftgate.graph.import_graph import ImportGraph
from driftgate.languages.lines import lines_of
from driftgate.rules.breach import Breach
from driftgate.rules.comparison import Comparison
from driftgate.rules.evaluation import evaluate, present
from driftgate.rules.finding import ERROR, VIOLATION, WARN, Finding
from driftgate.rules.rule import Example, Rule
from driftgate.trees.changed import ChangedTree
from driftgate.trees.paths import parents
from driftgate.trees.repository import Repository

_MOST_SITES = 24
_PROSE = "only a model can decide a prose rule. `driftgate new` makes a study of its examples"

Status = Literal["passed", "failed", "skipped"]


class RuleTest(NamedTuple):
    """One example of a rule, or the proof that the rule can fail."""

    rule: str
    file: str
    """The rule file."""
    example: int | None
    """Its number within the rule, from 1. None for the proof."""
    status: Status
    """A proof is skipped where a violation could neither be planted nor be ruled out."""
    message: str


def run_rule_tests(loaded: Sequence[Loaded], repository: Repository | None) -> list[RuleTest]:
    """The tests of every rule, in the order of the rule files. Nothing is written."""
    tests: list[RuleTest] = []
    for file, analysis in loaded:
        by_id = defaultdict[str, list[Rule]](list)
        for rule in analysis.rules.rules:
            by_id[rule.id].append(rule)
        for name, rules in by_id.items():
            has_prose = any(rule.id == name for rule in analysis.rules.prose)
            tests += (
                RuleTest(name, file, *each) for each in _tests(rules, analysis.graph, repository, has_prose)
            )
        for rule in analysis.rules.prose:
            numbers = range(1, len(rule.examples) + 1) if rule.id not in by_id else ()
            tests += (RuleTest(rule.id, file, number, "skipped", _PROSE) for number in numbers or [None])
    return tests


def _tests(
    rules: Sequence[Rule], graph: ImportGraph, repository: Repository | None, has_prose: bool
) -> Iterator[tuple[int | None, Status, str]]:
    """`rules` are the demands of one table. Any may reject an example, and each must be able to fail."""
    proven: dict[Rule, int] = {}
    for number, example in enumerate(rules[0].examples, 1):
        files = {**example.files, example.path: example.code}
        if any(_clashes(graph, path) for path in files):
            yield (
                number,
                "failed",
                f"{example.path}: the example has a file where a folder is, or inside a file",
            )
            continue
        found = _findings(rules, graph, files, example.path)
        if example.must_fail:
            proven = {rule: number for rule in rules if _broken(found[rule])} | proven
        findings = list(chain(*found.values()))
        yield (
            (number, "skipped", _PROSE)
            if has_prose and not findings
            else (number, *_verdict(example, rules, findings))
        )
    for rule in rules:
        by_example: tuple[Status, str] = "passed", f"can fail: example {proven.get(rule)} breaks it"
        status, message = by_example if rule in proven else _prove(rule, graph, repository)
        yield None, status, f"{message} ({rule.describe()})" if rules[1:] else message


def _verdict(example: Example, rules: Sequence[Rule], findings: list[Finding]) -> tuple[Status, str]:
    errors, broken = [each for each in findings if each.kind == ERROR], _broken(findings)
    if errors:
        return "failed", f"cannot be read: {_placed(errors[0])}"
    if bool(broken) == example.must_fail:
        return "passed", f"{example.path} {'fails' if broken else 'passes'}, as expected"
    if broken:
        return "failed", f"should pass, but {_placed(broken[0])}"
    if findings:
        return "failed", f"should fail, but only warns: {_placed(findings[0])}"
    is_governed = any(rule.applies_to(example.path) for rule in rules)
    return (
        "failed",
        f"{example.path} should fail, but {'passes' if is_governed else 'the rule asks nothing of it'}",
    )


def _prove(rule: Rule, graph: ImportGraph, repository: Repository | None) -> tuple[Status, str]:
    """Plants violations until the rule reports one."""
    paths = rule.subjects(graph, graph.tree.paths())
    # A rule on names may well be about a folder that must never come.
    if not paths and (rule.reads_imports or rule.reads_text):
        return "failed", "cannot fail: there is no file of which it asks anything"
    paths = paths or sorted(graph.tree.paths())
    alike = defaultdict[Breach, list[str]](list)
    for path in sorted(paths, key=lambda path: lines_of(path) is None):
        alike[rule.breach(path)].append(path)
    # The breaches take turns, each with files from all over its part of the tree.
    spread = (own[:: max(1, len(own) // _MOST_SITES)] for own in alike.values())
    for path in islice(filter(None, chain(*zip_longest(*spread))), _MOST_SITES):
        for files in plants(Site(rule, rule.breach(path), path, paths, graph, repository)):
            if not any(_clashes(graph, each) for each in files):
                broken = _broken(_findings([rule], graph, files, next(iter(files)))[rule])
                if broken:
                    return "passed", f"can fail: it reports a violation planted in {broken[0].path}"
    sites = ((Site(rule, breach, own[0], paths, graph, repository), own) for breach, own in alike.items())
    if not any(forbids_anything(*each) for each in sites):
        return "failed", "cannot fail: all that it forbids is excepted, or matches no file"
    return "skipped", 'no violation could be planted. Give it a [[rule.example]] with expect = "fail"'


def _findings(
    rules: Sequence[Rule], graph: ImportGraph, files: Mapping[str, str], path: str
) -> dict[Rule, list[Finding]]:
    """What writing the files adds, and all that is then in `path`, which may have had it before."""
    changed = ChangedTree.of(
        graph.tree, {name: text.encode(errors="replace") for name, text in files.items()}
    )
    change = graph.change(changed)
    comparison, found = Comparison(change, changed, False, False), {}
    for rule in rules:
        own = rule.subjects(change.after, [path])
        findings = (each for each in evaluate(rule, change.after, own, own) if each.path == path)
        found[rule] = [*present(rule, change.after, findings, files), *comparison.added_by(rule)]
    return found


def _broken(findings: Sequence[Finding]) -> list[Finding]:
    return [each for each in findings if each.kind in (VIOLATION, WARN)]


def _clashes(graph: ImportGraph, path: str) -> bool:
    return bool(graph.tree.children(path)) or any(folder in graph.tree.paths() for folder in parents(path))


def _placed(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}: {finding.message}"
