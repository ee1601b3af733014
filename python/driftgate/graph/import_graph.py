"""The import graph of a tree, and of a change to it. Nothing is read until it is asked for."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from typing import Any, NamedTuple

from driftgate.errors import SourceError
from driftgate.graph.cache import GraphCache, StoredGraph, VersionedTree
from driftgate.graph.invalidation import PathChanges, path_changes
from driftgate.graph.linker import Linker, leads_out, read
from driftgate.graph.source_file import WAIVER_MARK, SourceFile
from driftgate.languages import LANGUAGES
from driftgate.languages.files import question_about_contents
from driftgate.languages.imports import Import
from driftgate.languages.language import Language, Settings
from driftgate.languages.target import Targets
from driftgate.trees.changed import ChangedTree
from driftgate.trees.globs import EVERYTHING, Globs
from driftgate.trees.tree import Tree

FEWEST_FILES_TO_CACHE = 16
"""Fewer are scanned sooner than a cache is read or written."""


class GraphOptions(NamedTuple):
    """How a tree's imports are read."""

    languages: Sequence[Language] = LANGUAGES
    settings: Settings = Settings()
    watched: Globs = EVERYTHING
    """The files in which it must be noticed that a change elsewhere redirects an import."""


class GraphChange(NamedTuple):
    """What a change does to a graph."""

    before: "ImportGraph"
    after: "ImportGraph"
    paths: PathChanges
    stale: Set[str]
    """The paths that it touches, and the watched files whose imports it redirects."""


class ImportGraph:
    def __init__(
        self, tree: Tree, options: GraphOptions | None = None, cache: GraphCache | None = None
    ) -> None:
        self.tree = tree
        self.options = options = options or GraphOptions()
        self.memo: dict[Hashable, Any] = {}
        """For a rule to keep what it has worked out from this graph."""
        self._suffixes = tuple(suffix for language in options.languages for suffix in language.suffixes)
        self._files: dict[str, SourceFile] = {}
        self._outdated: Mapping[str, SourceFile] = {}
        """Files whose text is as it was, and whose imports must be resolved again."""
        self._asked_earlier: Set[str] = frozenset()
        """The questions behind the files that this graph took over."""
        self._is_complete = False
        """Whether every watched source file is in `_files`."""
        self._base: tuple[ImportGraph, Set[str]] | None = None
        """A graph that is the same as this one, but for some paths."""
        self._cache = cache if options.languages is LANGUAGES and isinstance(tree, VersionedTree) else None
        self._is_restored = self._cache is None
        self._unsaved = 0

    def is_file(self, path: str) -> bool:
        """A link is judged where it leads. A source that leads out counts, so that reading it fails."""
        if path in self._files:
            return True
        if self._base and path not in self._base[1]:
            return self._base[0].is_file(path)
        return path in self.tree.paths() and (
            self.tree.link_target(path) is None or leads_out(self.tree, path)
        )

    def sources(self, paths: Iterable[str]) -> list[str]:
        """Those of `paths` that are source files in one of the graph's languages."""
        named = [path for path in paths if path.endswith(self._suffixes)]
        self._restore_for(named)
        return list(filter(self.is_file, named))

    def read(self, path: str) -> bytes:
        return read(self.tree, path)

    def mentions_waiver(self, path: str) -> bool:
        file = self._files.get(path)
        if file is not None:
            return file.mentions_waiver
        try:
            return self.tree.link_target(path) is None and WAIVER_MARK.encode() in self.read(path)
        except SourceError:  # A rule that needs the file says so itself.
            return False

    def file(self, path: str) -> SourceFile:
        """A source file. Any other path, or one that is not in the tree, gives a file with no imports."""
        if path not in self._files:
            self.load([path])
        return self._files.get(path) or SourceFile(path, ())

    def load(self, paths: Iterable[str]) -> None:
        """Reads many files at once, from the cache or on every core."""
        unknown = set(paths).difference(self._files)
        pending = set(self.sources(unknown)).difference(self._files) if unknown else unknown
        if pending and self._base:
            base, differing = self._base
            base.load(pending - differing)
            self._files.update((path, base._files[path]) for path in pending - differing)
            pending &= differing
        if pending:
            resolved = self._base[0]._files if self._base else {}
            self._files |= self._linker.link(self.tree, sorted(pending), self._outdated, resolved)
            self._unsaved += len(pending)

    def resolve(self, importer: str, origin: Import) -> Targets:
        """Where an import would lead, if a source file had it. Raises SourceError for a bad configuration."""
        return self._linker.resolve(importer, origin)

    def configuration(self) -> dict[str, bool]:
        """The files that have decided where some import leads, and for each whether its contents did."""
        asked = self._asked()
        return {path: question_about_contents(path) in asked for path in asked if path in self.tree.paths()}

    def watched_files(self) -> Mapping[str, SourceFile]:
        """Every watched source file, and perhaps others."""
        self._restore()
        if not self._is_complete:
            self.load(self.options.watched.select(self.tree.paths()))
            self._is_complete = True
            if isinstance(self.tree, VersionedTree) and self.tree.identity:  # That is worth storing too.
                self._unsaved = max(self._unsaved, len(self._files))
        return self._files

    def change(self, changed: ChangedTree) -> GraphChange:
        """The graph of a changed tree, which shares with this one all that the change leaves as it was."""
        paths = path_changes(self.tree, changed, self.options.languages)
        after, touched = ImportGraph(changed, self.options), paths.touched
        if not paths.may_redirect:
            after._base, after._files = (self, touched), _without(self._files, touched)
            if not self._cache:  # What a passing change asks must not be stored as this tree's questions.
                after._linker = self._linker
            return GraphChange(self, after, paths, touched)
        known = self.watched_files()
        suspects = after._inherit(known, self._asked(), paths)
        if paths.has_links:
            return GraphChange(self, after, paths, touched | changed.paths())
        suspects = set(self.options.watched.select(suspects))
        after.load([*suspects, *self.options.watched.select(touched)])
        after._is_complete = True
        redirected = {path for path in suspects if not after._files[path].leads_as(known[path])}
        # The others stay the same objects, which hold what rules have worked out from them.
        after._files.update((path, known[path]) for path in suspects - redirected)
        return GraphChange(self, after, paths, touched | redirected)

    def settle_on(self, tree: Tree) -> None:
        """Makes a changed graph stand alone, on a tree with the same contents, as the base of the next."""
        if self._base:
            base, differing = self._base
            self._files = _without(base._files, differing) | self._files
            if base._is_complete:
                self.load(self.options.watched.select(differing))
            self._asked_earlier = base._asked_earlier if self._linker is base._linker else base._asked()
            self._is_complete, self._base = base._is_complete, None
        self.tree = tree
        self.memo.clear()

    def save(self) -> None:
        """Writes the cache, if enough has been learnt since it was read."""
        tree = self.tree
        if self._cache and self._unsaved >= FEWEST_FILES_TO_CACHE and isinstance(tree, VersionedTree):
            self.load(self._outdated)
            watched = repr(self.options.watched) if self._is_complete else ""
            stored = StoredGraph(tree.identity, self._versions, self._files, self._asked(), watched)
            if self._is_lasting():
                self._cache.write(repr(self.options.settings), stored)
            self._unsaved = 0

    def remembered(self, question: str, work_out: Callable[[], Sequence[Any]]) -> Sequence[Any]:
        """An answer that depends only on the question and the tree. It is cached while no file changes.

        It is stored as JSON, so a tuple may come back as a list.
        """
        versions = self._versions if self._cache else {}
        if not self._cache or len(versions) < FEWEST_FILES_TO_CACHE or not all(versions.values()):
            return work_out()
        answer: Sequence[Any] | None = self._cache.answer(question, versions)
        if answer is None:
            answer = work_out()
            if self._is_lasting():
                self._cache.keep_answer(question, versions, answer)
        return answer

    @cached_property
    def _linker(self) -> Linker:
        return Linker(self.tree, self.options.languages, self.options.settings)

    @cached_property
    def _versions(self) -> Mapping[str, str]:
        return self.tree.versions() if isinstance(self.tree, VersionedTree) else {}

    def _is_lasting(self) -> bool:
        """Whether reading the same tree again would give the same files."""
        return all(file.unreadable.is_lasting for file in self._files.values() if file.unreadable)

    def _asked(self) -> Set[str]:
        """Every question on whose answer one of this graph's files may depend."""
        own = self._linker.asked
        return self._asked_earlier | own if self._asked_earlier and own else self._asked_earlier or own

    def _inherit(self, files: Mapping[str, SourceFile], asked: Set[str], paths: PathChanges) -> set[str]:
        """Takes over an earlier tree's files, and returns the untouched ones that must be resolved again."""
        kept = _without(files, paths.touched)
        self._outdated = {path: kept.pop(path) for path in paths.may_redirect_in(kept, asked)}
        self._files = kept | self._files
        self._asked_earlier = asked if kept else frozenset()
        return set(self._outdated)

    def _restore_for(self, paths: Collection[str]) -> None:
        if self._base:
            self._base[0]._restore_for(paths)
        elif paths and self._cache and not self._is_restored:
            is_much = len(paths) + self._unsaved >= FEWEST_FILES_TO_CACHE
            if is_much or self._cache.is_quick_to_read():
                self._restore()

    def _restore(self) -> None:
        tree = self.tree
        if self._is_restored or not self._cache or not isinstance(tree, VersionedTree):
            return
        self._is_restored = True
        stored = self._cache.read(repr(self.options.settings))
        if stored and tree.identity and stored.identity == tree.identity:
            self._files, self._versions = stored.files | self._files, stored.versions
            self._asked_earlier = stored.asked
            self._is_complete = stored.complete_for == repr(self.options.watched)
            self._unsaved = len(self._files) - len(stored.files)
            return
        versions = self._versions  # Taken before the files are read, so that an edit meanwhile shows later.
        if stored:
            self._inherit(stored.files, stored.asked, stored.changes_to(versions))
            # Later checks on the same commit need no listing, once it is stored under its own name.
            self._unsaved = FEWEST_FILES_TO_CACHE if tree.identity else 0


def _without(files: Mapping[str, SourceFile], paths: Iterable[str]) -> dict[str, SourceFile]:
    kept = dict(files)
    for path in paths:
        kept.pop(path, None)
    return kept
