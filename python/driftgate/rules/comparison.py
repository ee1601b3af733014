"""Applies each rule to both sides of one change, in the files that the change can affect."""

from collections.abc import Iterator, Set
from functools import cached_property

from driftgate.graph.import_graph import GraphChange
from driftgate.graph.source_file import SourceFile
from driftgate.rules.difference import Difference
from driftgate.rules.evaluation import evaluate, maybe_unread, present, unread_languages
from driftgate.rules.finding import ERROR, Finding
from driftgate.rules.renames import Renames
from driftgate.rules.rule import Rule
from driftgate.trees.changed import ChangedTree


class Comparison:
    def __init__(
        self, change: GraphChange, changed: ChangedTree, follow_renames: bool, counts_imports: bool
    ) -> None:
        self._change = change
        self._touched = change.paths.touched
        self._unread = maybe_unread(self._touched)
        origins = {new: old for old, new in changed.changes if old and new and old != new}
        renames = Renames(changed.base, changed, origins, self._touched)
        self._origins = renames.origins
        self._renames = renames if follow_renames and origins else None
        self.difference = Difference(changed, self._origins, counts_imports)

    def added_by(self, rule: Rule) -> Iterator[Finding]:
        before, after = self._change.before, self._change.after
        earlier, later = rule, rule
        if self._renames:
            # The rule file may be from either side of the change.
            earlier, later = (
                rule.map_globs(self._renames.reversed().carry),
                rule.map_globs(self._renames.carry),
            )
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
            yield from present(later, after, self._own(then, now), self._touched)
        if later.reads_imports:
            yield from unread_languages(later, after, self._unread)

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


def _differ(old: SourceFile, new: SourceFile) -> bool:
    """Whether two versions of a file may differ to a rule on the graph. Lines matter only to waivers."""
    if old.mentions_waiver or new.mentions_waiver or old.unreadable != new.unreadable:
        return True
    before, after = (
        [(edge.origin.without_line(), edge.targets) for edge in file.edges] for file in (old, new)
    )
    return before != after
