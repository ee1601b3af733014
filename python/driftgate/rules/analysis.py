"""Applies a rule set to a tree, and to changes made to it."""

from collections.abc import Collection, Iterable, Iterator
from copy import copy
from functools import cached_property
from typing import Self

from driftgate.errors import InputError
from driftgate.graph.cache import GraphCache
from driftgate.graph.import_graph import GraphChange, ImportGraph
from driftgate.rows import rows
from driftgate.rules.comparison import Comparison
from driftgate.rules.difference import Difference
from driftgate.rules.evaluation import evaluate, maybe_unread, present, unread_languages
from driftgate.rules.finding import ERROR, STALE_WAIVER, VIOLATION, WAIVER, Finding
from driftgate.rules.rule_set import RuleSet
from driftgate.rules.waivers import stale_waivers
from driftgate.trees.changed import ChangedTree
from driftgate.trees.tree import Tree


class Analysis:
    """The findings in one tree. It reads no more than a question needs. Use it from one thread at a time."""

    def __init__(self, rules: RuleSet, tree: Tree, cache: GraphCache | None = None) -> None:
        self.rules = rules
        self.graph = ImportGraph(tree, rules.graph_options(tree), cache)
        self._exact = rules.exact_rules()
        self._last: tuple[ChangedTree, GraphChange] | None = None

    def findings(self) -> list[Finding]:
        """Everything in the tree, but for what waivers excuse."""
        question = repr((self._exact, self.rules.tables, self.rules.settings))
        columns = self.graph.remembered(question, lambda: list(zip(*self._findings, strict=True)))
        fields = (map(tuple, each) if isinstance(each[0], list) else each for each in columns)
        return list(rows(Finding, *fields))

    def after(self, changed: ChangedTree) -> list[Finding]:
        """Everything in the changed tree, as if it were read afresh."""
        if not self._admits(self.graph.tree):
            return Analysis(self.rules, changed).findings()
        if self._findings:
            return self._on(self._change(changed).after).findings()
        return self.rules.ordered(each for each in self.added(changed) if each.kind != WAIVER)

    def added(
        self, changed: ChangedTree, follow_renames: bool = False, counts_imports: bool = False
    ) -> list[Finding]:
        """What a change to the tree adds, with the findings in the files that it touches first.

        With `follow_renames`, a glob that the change leaves empty follows its renamed folder.
        With `counts_imports`, a second import of a forbidden target is one more violation.
        """
        if not self._admits(self.graph.tree):
            return Analysis(self.rules, changed).findings()
        self.rules.admit(changed)
        change = self._change(changed)
        comparison = Comparison(change, changed, follow_renames, counts_imports)
        findings = [finding for rule in self._exact for finding in comparison.added_by(rule)]
        if any(map(change.after.mentions_waiver, self._waivable(change.after, change.stale))):
            findings += self._added_stale_waivers(change, comparison.difference)
        touched = change.paths.touched
        return sorted(self._finished(findings), key=lambda finding: finding.path not in touched)

    def advanced(self, changed: ChangedTree, tree: Tree) -> Self:
        """The analysis of the changed tree, given as `tree`, which keeps all that the change leaves alone."""
        graph = self._change(changed).after
        graph.settle_on(tree)
        return self._on(graph)

    def save(self) -> None:
        """Writes what was learnt to the cache, if there is one. It never raises."""
        self.graph.save()

    @cached_property
    def _findings(self) -> list[Finding]:
        graph, paths = self.graph, self.graph.tree.paths()
        self.rules.admit(graph.tree)
        subjects = {rule: rule.subjects(graph, paths) for rule in self._exact}
        graph.load({path for rule in subjects if rule.reads_imports for path in subjects[rule]})
        found = {rule: evaluate(rule, graph, own, own) for rule, own in subjects.items()}
        findings: list[Finding] = []
        unread = maybe_unread(paths)
        for rule, own in found.items():
            findings += present(rule, graph, (each for each in own if each.kind != WAIVER), paths)
            findings += unread_languages(rule, graph, unread) if rule.reads_imports else ()
        waivable = {
            path for rule in subjects if rule.reads_imports or rule.reads_text for path in subjects[rule]
        }
        findings += self._stale_waivers(graph, waivable, [each for own in found.values() for each in own])
        return self._finished(findings)

    def _on(self, graph: ImportGraph) -> Self:
        analysis = copy(self)
        vars(analysis).pop("_findings", None)
        analysis.graph, analysis._last = graph, None
        return analysis

    def _admits(self, tree: Tree) -> bool:
        """A change may mend a tree that the rules cannot be applied to. Then all that it has is new."""
        try:
            self.rules.admit(tree)
        except InputError:
            return False
        return True

    def _change(self, changed: ChangedTree) -> GraphChange:
        if self._last is None or self._last[0] is not changed:
            self._last = changed, self.graph.change(changed)
        return self._last[1]

    def _waivable(self, graph: ImportGraph, paths: Collection[str]) -> set[str]:
        readers = (rule for rule in self._exact if rule.reads_imports or rule.reads_text)
        return {path for rule in readers for path in rule.subjects(graph, paths)}

    def _added_stale_waivers(self, change: GraphChange, difference: Difference) -> list[Finding]:
        def stale(graph: ImportGraph) -> Iterator[Finding]:
            paths = list(filter(graph.mentions_waiver, self._waivable(graph, change.stale)))
            subjects = ((rule, rule.subjects(graph, paths)) for rule in self._exact)
            findings = [each for rule, own in subjects for each in evaluate(rule, graph, own, own)]
            return self._stale_waivers(graph, paths, findings)

        return difference.added(stale(change.before), stale(change.after))

    def _stale_waivers(
        self, graph: ImportGraph, paths: Iterable[str], findings: list[Finding]
    ) -> Iterator[Finding]:
        """No exact check can tell whether a waiver of a prose rule is in use."""
        prose = {rule.id for rule in self.rules.prose}
        unreadable = {finding.path for finding in findings if finding.kind == ERROR}
        marked = {path for path in paths if path not in unreadable and graph.mentions_waiver(path)}
        stale = stale_waivers(graph, sorted(marked), (each for each in findings if each.path in marked))
        return (finding for finding in stale if finding.rule not in prose)

    def _finished(self, findings: Iterable[Finding]) -> list[Finding]:
        """In order. What several rules say alike of a file that they cannot read is said once."""
        distinct: dict[object, Finding] = {}
        for number, finding in enumerate(findings):
            is_the_rules_own = finding.kind in (VIOLATION, WAIVER, STALE_WAIVER)
            distinct.setdefault(number if is_the_rules_own else finding[1:5], finding)
        return self.rules.ordered(distinct.values())
