"""Applies each rule to both sides of one change, in the files that the change can affect."""

from collections.abc import Iterable, Iterator, Set
from functools import cached_property

from driftgate.graph.import_graph import GraphChange
from driftgate.graph.source_file import SourceFile
from driftgate.rules.difference import Difference
from driftgate.rules.evaluation import evaluate, maybe_unread, present, unread_languages
from driftgate.rules.finding import ERROR, UNVERIFIED, VIOLATION, Finding
from driftgate.rules.renames import Renames
from driftgate.rules.rule import Rule
from driftgate.trees.changed import ChangedTree

_BY_AN_OLD_CHAIN = "perhaps only since `allow_edges` names a file that has moved"
_IF_THE_RULE_FOLLOWED = "This will break the rule once it names the moved files:"


class Comparison:
    def __init__(
        self, change: GraphChange, changed: ChangedTree, follow_renames: bool, counts_imports: bool
    ) -> None:
        self._change = change
        self._touched = change.paths.touched
        self._unread = maybe_unread(self._touched)
        origins = {new: old for old, new in changed.changes if old and new and old != new}
        self._renames = Renames(changed.base, changed, origins, self._touched)
        self._follows_renames = follow_renames
        self.difference = Difference(changed, self._renames.origins, counts_imports)

    def added_by(self, rule: Rule) -> Iterator[Finding]:
        """What the change adds under a rule. One that its renames leave behind can only warn."""
        earlier, later = rule, rule
        if self._renames:
            # The rule file may be from either side of the change.
            earlier, later = (rule.map_globs(each.carry) for each in (self._reversed, self._renames))
        if self._follows_renames:
            yield from self._added(earlier, later)
        else:
            added = list(self._added(rule, rule))
            yield from added
            if later is not rule:
                yield from as_warnings(self._added(rule, later), added, _IF_THE_RULE_FOLLOWED)
        if rule.reads_imports:
            yield from unread_languages(later, self._change.after, self._unread)

    @cached_property
    def _reversed(self) -> Renames:
        return self._renames.reversed()

    def _added(self, earlier: Rule, later: Rule) -> Iterator[Finding]:
        before, after = self._change.before, self._change.after
        is_same_rule = earlier is later
        paths = later.subjects(after, self._change.stale if is_same_rule else after.tree.paths())
        graph_paths = self._suspects(later) if is_same_rule else paths
        now = evaluate(later, after, paths, graph_paths)
        if now:
            # An import that was allowed is at least as old as one that was a violation, and may move too.
            earlier = earlier.without_exceptions_for(self.difference.moved)
            old_paths = self.difference.former_paths({finding.path for finding in now})
            formerly = earlier.subjects(before, old_paths)
            has_families = any(finding.family for finding in now)
            in_graph = earlier.subjects(before, before.tree.paths()) if has_families else formerly
            then = evaluate(earlier, before, formerly, None if graph_paths is None else in_graph)
            now = self.difference.without_seams(then, now) if then and later.finds_file_cycles else now
            own = self._sparing_old_chains(earlier, self._own(then, now))
            yield from present(later, after, own, self._touched)

    def _sparing_old_chains(self, rule: Rule, findings: list[Finding]) -> list[Finding]:
        """An earlier rename may have left an exception behind. Whoever comes next is not to blame for that.

        So while a rule has such an exception, a new chain that ends as an old one does is a warning.
        """
        before = self._change.before
        has_chains = any(each.kind == VIOLATION and len(each.chain) > 2 for each in findings)
        if not has_chains or not rule.has_stale_exception(before.tree.paths()):
            return findings
        subjects = rule.subjects(before, before.tree.paths())
        old = {
            each.chain[-2:] or (each.path, each.target or each.subject.partition(":")[2])
            for each in evaluate(rule, before, subjects, subjects)
            if each.kind == VIOLATION
        }
        return [
            each._replace(kind=UNVERIFIED, message=f"{each.message}, {_BY_AN_OLD_CHAIN}")
            if each.kind == VIOLATION and len(each.chain) > 2 and each.chain[-2:] in old
            else each
            for each in findings
        ]

    def _own(self, then: list[Finding], now: list[Finding]) -> list[Finding]:
        """The findings that the change must answer for, those in the files that it touches first."""
        # What a broken configuration hid in a file that is left alone is not the doing of whoever mends it.
        hidden = {finding.path for finding in then if finding.kind == ERROR} - self._touched
        errors = [each for each in now if each.kind == ERROR and self._touched & {each.path, each.target}]
        others = (each for each in now if each.path not in hidden and each not in errors)
        return sorted(
            [*errors, *self.difference.added(then, others)], key=lambda each: each.path not in self._touched
        )

    def _suspects(self, rule: Rule) -> list[str] | None:
        if not rule.uses_graph or not (self._rewired or any(map(rule.consults, self._touched))):
            return None
        after = self._change.after
        with_waivers = (path for path in after.sources(self._rewired) if after.file(path).mentions_waiver)
        return rule.subjects(after, {*rule.suspects(self._change, self._rewired), *with_waivers})

    @cached_property
    def _rewired(self) -> Set[str]:
        """The files that come or go, and those in which a rule on the graph may see other imports."""
        change = self._change
        sources = {path for graph in (change.before, change.after) for path in graph.sources(change.stale)}
        rewired = {*change.paths.added, *change.paths.deleted}
        for graph in (change.before, change.after):
            graph.load(sources)
        return rewired | {
            path for path in sources if _differ(change.before.file(path), change.after.file(path))
        }


def as_warnings(findings: Iterable[Finding], told: Iterable[Finding], preface: str) -> Iterator[Finding]:
    """The violations among `findings` that are not `told`, for a rule that does not apply yet."""
    places = {(each.path, each.line) for each in told}
    for each in findings:
        if each.kind == VIOLATION and (each.path, each.line) not in places:
            yield each._replace(kind=UNVERIFIED, message=f"{preface} {each.message}")


def _differ(old: SourceFile, new: SourceFile) -> bool:
    """Whether two versions of a file may differ to a rule on the graph. Lines matter only to waivers."""
    if old.mentions_waiver or new.mentions_waiver or old.unreadable != new.unreadable:
        return True
    before, after = (
        [(edge.origin.without_line(), edge.targets) for edge in file.edges] for file in (old, new)
    )
    return before != after
