"""Which files' imports a change may redirect, though it does not touch them.

Resolvers learn of a tree only through `Files`, which records their questions. If a change alters the answer
to one, every import is resolved again. Otherwise only the importers of deleted files are.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from driftgate.errors import InputError
from driftgate.graph.source_file import SourceFile
from driftgate.languages.files import question_about_contents, questions_about
from driftgate.languages.language import Language
from driftgate.trees.changed import ChangedTree
from driftgate.trees.paths import parents
from driftgate.trees.tree import Tree


class PathChanges(NamedTuple):
    """How two trees differ."""

    added: Set[str]
    deleted: Set[str]
    edited: Set[str]
    reconfigured: Set[str]
    """The edited files that may tell a resolver something else now."""
    realiased: Set[str]
    """Those that may too, but not about a relative import that finds its file."""
    has_links: bool
    """Whether a symbolic link is among them. A link can redirect anything."""
    is_folder_on_both_sides: Callable[[str], bool]

    @property
    def touched(self) -> set[str]:
        return {*self.added, *self.deleted, *self.edited}

    @property
    def may_redirect(self) -> bool:
        return bool(self.added or self.deleted or self.reconfigured or self.realiased or self.has_links)

    def may_redirect_in(self, files: Mapping[str, SourceFile], asked: Set[str]) -> set[str]:
        """The untouched `files` whose imports must be resolved again, given the questions behind them."""
        if self.has_links or not asked.isdisjoint(self._questions()):
            return set(files)
        paths = (
            {path for path, file in files.items() if file.names_any(self.deleted)} if self.deleted else set()
        )
        if not asked.isdisjoint(map(question_about_contents, self.realiased)):
            paths.update(path for path, file in files.items() if not file.is_all_relative)
        return paths

    def _questions(self) -> Iterator[str]:
        yield from map(question_about_contents, self.reconfigured)
        moved = {*self.added, *self.deleted}
        for path in moved:
            yield from questions_about(path)
        for folder in {folder for path in moved for folder in parents(path)}:
            if not self.is_folder_on_both_sides(folder):
                yield from questions_about(folder, is_folder=True)


def path_changes(before: Tree, after: ChangedTree, languages: Sequence[Language]) -> PathChanges:
    """What a change does to a tree's paths and to its configuration."""
    touched = {path for change in after.changes for path in change if path}
    added = {path for path in touched if path not in before.paths()}
    deleted = {path for path in touched if path not in after.paths()}
    edited = touched - added - deleted
    has_links = any(tree.link_target(path) is not None for path in touched for tree in (before, after))
    reconfigured, realiased = set[str](), set[str]()
    for language in languages:
        for path in filter(language.configures, () if has_links else edited):
            if not _are_alike(language.settings_digest, path, before, after):
                is_realiased = _are_alike(language.relative_imports_digest, path, before, after)
                (realiased if is_realiased else reconfigured).add(path)

    def is_folder_on_both_sides(folder: str) -> bool:
        return bool(before.children(folder) and after.children(folder))

    return PathChanges(added, deleted, edited, reconfigured, realiased, has_links, is_folder_on_both_sides)


def _are_alike(digest: Callable[[str, bytes], bytes], path: str, before: Tree, after: Tree) -> bool:
    try:
        return digest(path, before.read(path)) == digest(path, after.read(path))
    except InputError:
        return False
