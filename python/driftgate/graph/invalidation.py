"""Which files' imports a change may redirect, though it does not touch them.

Resolvers learn of a tree only through `Files`, which records their questions. If a change alters the answer
to one, every import is resolved again. Otherwise only the importers of deleted files are.
"""

from collections.abc import Callable, Iterator, Mapping, Set
from typing import NamedTuple

from driftgate.graph.source_file import SourceFile
from driftgate.languages.files import question_about_contents, questions_about
from driftgate.trees.paths import parents


class PathChanges(NamedTuple):
    """How two trees differ."""

    added: Set[str]
    deleted: Set[str]
    edited: Set[str]
    reconfigured: Set[str]
    """The edited files that may tell a resolver something else now."""
    has_links: bool
    """Whether a symbolic link is among them. A link can redirect anything."""
    is_folder_on_both_sides: Callable[[str], bool]

    @property
    def touched(self) -> set[str]:
        return {*self.added, *self.deleted, *self.edited}

    @property
    def may_redirect(self) -> bool:
        return bool(self.added or self.deleted or self.reconfigured or self.has_links)

    def alters_an_answer(self, asked: Set[str]) -> bool:
        """Whether a resolver would be told something else, if it asked its questions again."""
        return self.has_links or not asked.isdisjoint(self._questions())

    def importers_of_deleted(self, files: Mapping[str, SourceFile]) -> set[str]:
        if not self.deleted:
            return set()
        deleted = self.deleted
        return {path for path, file in files.items() for target in file.targets if target.name in deleted}

    def _questions(self) -> Iterator[str]:
        yield from map(question_about_contents, self.reconfigured)
        moved = {*self.added, *self.deleted}
        for path in moved:
            yield from questions_about(path)
        for folder in {folder for path in moved for folder in parents(path)}:
            if not self.is_folder_on_both_sides(folder):
                yield from questions_about(folder, is_folder=True)
