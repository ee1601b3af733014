"""Applies a rule set to a tree, and to changes made to it.

Nothing is read until it is needed, so one change to a huge repository is cheap. From the second change
on, the whole base is scanned once and kept, so many changes to one base are cheap too.
"""

from collections.abc import Collection, Iterable, Set
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from driftgate.engine.judges.judge import Judge
from driftgate.engine.judges.kinds import judge_type
from driftgate.engine.parallel import on_every_core
from driftgate.engine.resolve.resolver import configures
from driftgate.engine.scan import SOURCE_SUFFIXES
from driftgate.engine.snapshot import ChangedSnapshot, Snapshot
from driftgate.engine.violation import Violation
from driftgate.errors import InputError
from driftgate.rules.model import RuleSet, Scope
from driftgate.rules.unmatched import find_witnesses
from driftgate.trees.changed import ChangedTree, stored_bytes
from driftgate.trees.tree import Tree

if TYPE_CHECKING:
    from driftgate.engine.renames import Renames
    from driftgate.engine.ripple import Ripple


class Analysis:
    def __init__(self, rules: RuleSet, base: Tree) -> None:
        self.rules = rules
        self._base = Snapshot(base, rules.extraction)
        self._judges = [judge_type(rule, self._base)(rule, self._base) for rule in rules.rules]
        self._globs_match_base = False
        self._has_judged = False
        self._is_scanned = False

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
        self._scan_base()
        snapshot, stale = self._apply(changed)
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
        if self._has_judged:
            self._scan_base()
        self._has_judged = True
        touched = _touched(changed)
        try:
            found = self._sorted(self._added(changed))
        except InputError as error:
            # If the change mends an unreadable file, whatever is then wrong is new.
            base = _without_unreadable(self._base.tree, touched, error)
            return Analysis(self.rules, base).added(ChangedTree(base, changed.changes, changed))
        return found if self.rules.extraction else sorted(found, key=lambda each: each.path not in touched)

    def scope_after(self, scope: Scope, changed: ChangedTree) -> Scope:
        """The files that a rule governs once the change's renames are followed."""
        renames = self._renames(changed)
        return renames.keep_governed(scope) if renames else scope

    def _added(self, changed: ChangedTree) -> Iterable[Violation]:
        snapshot, stale = self._apply(changed)
        renames = self._renames(changed)
        origins = renames.origins if renames else {}
        backwards = renames and renames.reversed()
        for earlier in self._judges:
            rule, is_carried = earlier.rule, False
            if renames and backwards:
                # The rule file may be from either side of the change.
                earlier_rule, later_rule = backwards.carry_globs(rule), renames.carry_globs(rule)
                is_carried = earlier_rule is not rule or later_rule is not rule
                rule = replace(later_rule, files=renames.keep_governed(earlier_rule.files))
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

    def _apply(self, changed: ChangedTree) -> tuple[ChangedSnapshot, Set[str]]:
        """The changed tree, and the files in it that must be judged again."""
        touched = _touched(changed)
        snapshot = ChangedSnapshot(self._base, changed, touched)
        before, after = self._base.tree.paths(), changed.paths()
        moved = {path for path in touched if (path in before) != (path in after)}
        causes = touched if snapshot.changes_links() else moved.union(filter(configures, touched))
        stale = touched
        if not causes:
            snapshot.resolver = self._base.resolver
            snapshot.stale = touched
        elif not self._is_scanned:
            stale = touched | self._redirected_lazily(snapshot, causes)
        else:
            if snapshot.changes_links() or self._base.resolver.is_affected_by(moved, causes - moved):
                stale = touched | self._ripple.redirected(snapshot, causes, self._sources)
            snapshot.stale = stale
        sources = list(filter(snapshot.is_source, stale))
        if self.rules.extraction:
            # bce refuses a tree for any scanned file that it cannot read, governed or not.
            if snapshot.files() != self._base.files():
                sources += snapshot.files() - self._base.files()
                stale = stale | (snapshot.files() ^ self._base.files())
            _link_all(snapshot, sources)
        elif len(sources) > 1:
            snapshot.prefetch(self._wanted(self._judges, snapshot, sources))
        return snapshot, stale

    def _redirected_lazily(self, snapshot: ChangedSnapshot, causes: Set[str]) -> set[str]:
        """Leaves out what cannot add a violation: most new files are nobody's forbidden target."""
        from driftgate.engine.ripple import is_plain_addition

        plain = {path for path in causes if is_plain_addition(snapshot, path)}
        minded = {
            judge: (causes - plain) | set(filter(judge.minds_new_file, plain))
            for judge in self._judges
            if judge.reads_imports
        }
        judges = [judge for judge, paths in minded.items() if paths]
        if not judges:
            return set()
        among = self._wanted(judges, self._base, self._base.files())
        return self._ripple.redirected(snapshot, set().union(*minded.values()), among)

    @staticmethod
    def _wanted(judges: list[Judge[Any]], snapshot: Snapshot, paths: Collection[str]) -> Iterable[str]:
        """The files among `paths` whose imports may matter to these judges."""
        if snapshot.extraction or any(judge.follows_chains for judge in judges):
            return filter(snapshot.is_source, paths)
        return set().union(*(judge.governed(paths) for judge in judges if judge.reads_imports))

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
            _link_all(self._base, self._base.files())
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

    @cached_property
    def _sources(self) -> list[str]:
        return sorted(self._wanted(self._judges, self._base, self._base.files()))

    def _scan_base(self) -> None:
        """A file that cannot be read is left to fail when a rule needs it."""
        if self._is_scanned:
            return
        self._base.prefetch(self._sources)
        for path in self._sources:
            with suppress(InputError):
                self._base.links(path)
        for judge in self._judges:
            with suppress(InputError):
                judge.explore()
        self._is_scanned = True

    @cached_property
    def _ripple(self) -> "Ripple":
        from driftgate.engine.ripple import Ripple

        return Ripple(self._base)

    def _renames(self, changed: ChangedTree) -> "Renames | None":
        origins = {new: old for old, new in changed.changes if old and new and old != new}
        if not origins:
            return None
        from driftgate.engine.renames import Renames

        return Renames(self._base.tree, changed, origins, _touched(changed))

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


def _touched(changed: ChangedTree) -> set[str]:
    return {path for change in changed.changes for path in change if path}


def _without_unreadable(base: Tree, touched: Set[str], error: InputError) -> Tree:
    """The base with the touched file that `error` names made blank. Raises `error` if that cannot help."""
    for path in touched & base.paths():
        blank = b"{}" if path.endswith(".json") else b""
        if str(error).startswith(f"{path}:") and stored_bytes(base, path) != blank:
            return ChangedTree.of(base, {path: blank})
    raise error


def _link_all(snapshot: Snapshot, paths: Collection[str]) -> None:
    snapshot.resolver  # noqa: B018 - making it checks the tsconfig or the Python roots.
    snapshot.prefetch(paths)
    for path in sorted(paths):
        snapshot.links(path)
