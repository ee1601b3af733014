"""Works out which files a change makes stale: those that it touches, and those whose imports it redirects."""

from collections.abc import Collection, Iterable, Set
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from driftgate.engine.judges.judge import Judge
from driftgate.engine.snapshot import ChangedSnapshot, Snapshot, leads_out
from driftgate.errors import InputError
from driftgate.languages.resolver import configures
from driftgate.trees.changed import ChangedTree

if TYPE_CHECKING:
    from driftgate.engine.ripple import Ripple


def touched_paths(changed: ChangedTree) -> set[str]:
    return {path for change in changed.changes for path in change if path}


class Staleness:
    """Until `scan_base`, it leaves out the files in which a change can only remove a violation."""

    def __init__(self, base: Snapshot, judges: list[Judge[Any]]) -> None:
        self._base = base
        self._judges = judges
        self._is_scanned = False

    def apply(self, changed: ChangedTree) -> tuple[ChangedSnapshot, Set[str]]:
        """The changed tree, and the files in it that must be judged again."""
        touched = touched_paths(changed)
        snapshot = ChangedSnapshot(self._base, changed, touched)
        before, after = self._base.tree.paths(), changed.paths()
        if snapshot.changes_links():
            # An untouched link may pass through a changed one.
            links = [path for path in after if changed.link_target(path) is not None]
            touched.update(p for p in links if leads_out(changed, p) != leads_out(self._base.tree, p))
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
        if snapshot.extraction:
            # bce refuses a tree for any scanned file that it cannot read, governed or not.
            if snapshot.files() != self._base.files():
                sources += snapshot.files() - self._base.files()
                stale = stale | (snapshot.files() ^ self._base.files())
            snapshot.link_all(sources)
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

    @cached_property
    def _sources(self) -> list[str]:
        return sorted(self._wanted(self._judges, self._base, self._base.files()))

    def scan_base(self) -> None:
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
