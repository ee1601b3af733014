"""Applies a rule set to a tree, and to changes made to it.

Nothing is read until it is needed, so one change to a huge repository is cheap. From the second change
on, the whole base is scanned once and kept, so many changes to one base are cheap too.
"""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from driftgate.engine.judges.judge import Judge
from driftgate.engine.judges.kinds import judge_type
from driftgate.engine.snapshot import ChangedSnapshot, Snapshot
from driftgate.engine.staleness import Staleness, touched_paths
from driftgate.engine.violation import Violation
from driftgate.errors import InputError
from driftgate.graph.parallel import on_every_core
from driftgate.languages import SOURCE_SUFFIXES
from driftgate.rules.model import RuleSet, Scope
from driftgate.rules.unmatched import find_witnesses
from driftgate.trees.changed import ChangedTree
from driftgate.trees.tree import Tree

if TYPE_CHECKING:
    from driftgate.engine.renames import Renames


class Analysis:
    def __init__(self, rules: RuleSet, base: Tree) -> None:
        self.rules = rules
        self._base = Snapshot(base, rules.extraction)
        self._judges = [judge_type(rule, self._base)(rule, self._base) for rule in rules.rules]
        self._staleness = Staleness(self._base, self._judges)
        self._globs_match_base = False
        self._has_judged = False

    def violations(self) -> list[Violation]:
        """All that the base has."""
        self._check_globs(self._base.tree)
        self._has_judged = True
        return self._sorted(
            violation
            for judge, by_path in zip(self._judges, self._base_violations, strict=True)
            for found in (*by_path.values(), map(judge.explained, judge.whole_tree_violations()))
            for violation in found
        )

    def after(self, changed: ChangedTree) -> list[Violation]:
        """All that the changed tree has, as if it were scanned afresh."""
        self._check_globs(changed)
        try:
            known = self._base_violations
        except InputError:
            return Analysis(self.rules, changed).violations()  # The change may mend the base.
        self._staleness.scan_base()
        snapshot, stale = self._staleness.apply(changed)
        found: list[Violation] = []
        for earlier, by_path in zip(self._judges, known, strict=True):
            judge = self._successor(earlier, earlier.rule, snapshot)
            affected = judge.affected(earlier, stale, gains_only=False)
            for path in by_path.keys() - stale - set(affected):
                found += by_path[path]
            found += map(judge.explained, judge.violations(sorted(affected)))
            found += map(judge.explained, judge.whole_tree_violations())
        return self._sorted(found)

    def added(self, changed: ChangedTree) -> list[Violation]:
        """Those that the change adds. The ones in files that it touched come first."""
        self._check_globs(changed)
        if self.rules.extraction and not self._is_gradable():
            return Analysis(self.rules, changed).violations()
        if self._has_judged:
            self._staleness.scan_base()
        self._has_judged = True
        found, touched = self._sorted(self._added_despite_base(changed)), touched_paths(changed)
        return found if self.rules.extraction else sorted(found, key=lambda each: each.path not in touched)

    def scope_after(self, scope: Scope, changed: ChangedTree) -> Scope:
        """The files that a rule governs once the change's renames are followed."""
        renames = self._renames(changed)
        return renames.keep_governed(scope) if renames else scope

    def _added_despite_base(self, changed: ChangedTree) -> list[Violation]:
        """A touched file that cannot be read in the base counts as blank there, so that it can be mended."""
        analysis, attempt, blanks = self, changed, dict[str, bytes]()
        while True:
            try:
                return list(analysis._added(attempt))
            except InputError as error:
                olds = (old for old, _ in changed.changes if old and old not in blanks)
                path = next((old for old in olds if str(error).startswith(f"{old}:")), None)
                if path is None:
                    raise
            blanks[path] = b"{}" if path.endswith(".json") else b""
            base = ChangedTree.of(self._base.tree, blanks)
            analysis, attempt = Analysis(self.rules, base), ChangedTree(base, changed.changes, changed)

    def _is_gradable(self) -> bool:
        """Whether the base has the files and settings that a blueprint needs. If not, all is new."""
        try:
            self._base.files()
            self._base.link_all(())
        except InputError:
            return False
        return True

    def _added(self, changed: ChangedTree) -> Iterable[Violation]:
        snapshot, stale = self._staleness.apply(changed)
        renames = self._renames(changed)
        origins = renames.origins if renames else {}
        backwards = renames and renames.reversed()
        for earlier in self._judges:
            rule, is_carried = earlier.rule, False
            if renames and backwards:
                # The rule file may be from either side of the change.
                earlier_rule, later_rule = backwards.carry_globs(rule), renames.carry_globs(rule)
                is_carried = earlier_rule is not rule or later_rule is not rule
                rule = later_rule.replace(files=renames.keep_governed(earlier_rule.files))
            if is_carried:
                earlier, judge = type(earlier)(earlier_rule, self._base), type(earlier)(rule, snapshot)
                affected: Collection[str] = judge.all_governed
                snapshot.prefetch(affected if judge.reads_imports else ())
            else:
                judge = self._successor(earlier, rule, snapshot)
                affected = sorted(judge.affected(earlier, stale, gains_only=True))
            if now := [*judge.violations(affected), *judge.whole_tree_violations()]:
                from driftgate.engine.difference import added_violations

                formerly = earlier.governed({origins.get(each.path, each.path) for each in now})
                before = [*earlier.violations(formerly), *earlier.whole_tree_violations()]
                yield from map(
                    judge.explained, added_violations(before, now, origins, (changed.base, changed))
                )

    @staticmethod
    def _successor(earlier: Judge[Any], rule: Any, snapshot: ChangedSnapshot) -> Judge[Any]:
        judge = type(earlier)(rule, snapshot)
        if snapshot.stale is not None:
            judge.inherit(earlier, snapshot.stale)
        return judge

    @cached_property
    def _base_violations(self) -> list[dict[str, list[Violation]]]:
        """For each judge, by file."""
        governed = [set(judge.all_governed) for judge in self._judges]
        if self.rules.extraction:
            self._base.link_all(self._base.files())
        elif any(judge.follows_chains for judge in self._judges):
            readers = (
                paths for judge, paths in zip(self._judges, governed, strict=True) if judge.reads_imports
            )
            self._base.prefetch(sorted(set().union(*readers)))

        def judged(paths: Iterable[str], follows_chains: bool = False) -> list[tuple[int, tuple[Any, ...]]]:
            return [
                (number, tuple(judge.explained(violation)))
                for number, judge in enumerate(self._judges)
                if judge.follows_chains == follows_chains
                for violation in judge.violations(sorted(governed[number].intersection(paths)))
            ]

        # A rule on single files needs nothing from the other files, so each core can judge its own.
        every = sorted(set().union(*governed))
        found: list[dict[str, list[Violation]]] = [{} for _ in self._judges]
        for number, fields in judged(every, follows_chains=True) + on_every_core(judged, every):
            violation = Violation._make(fields)
            found[number].setdefault(violation.path, []).append(violation)
        return found

    def _renames(self, changed: ChangedTree) -> "Renames | None":
        origins = {new: old for old, new in changed.changes if old and new and old != new}
        if not origins:
            return None
        from driftgate.engine.renames import Renames

        return Renames(self._base.tree, changed, origins, touched_paths(changed))

    def _check_globs(self, tree: Tree) -> None:
        """A glob must match in the base or in `tree`. A blueprint's are graded instead."""
        if self.rules.extraction or self._globs_match_base:
            return
        base = self._base.tree.paths()
        witnesses = find_witnesses(self.rules, SOURCE_SUFFIXES, base, tree.paths(), near=self._base.tree)
        self._globs_match_base = all(path in base for path in witnesses)

    def _sorted(self, violations: Iterable[Violation]) -> list[Violation]:
        if self.rules.extraction is None:
            return sorted(violations, key=lambda each: (each.path, each.line, each.rule, each.message))
        from driftgate.engine.judges.blueprint import code_unit_order

        return sorted(violations, key=lambda each: code_unit_order(f"{each.rule} {each.component}"))
