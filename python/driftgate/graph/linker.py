"""Scans one tree's source files and resolves their imports."""

from collections.abc import Mapping, Sequence
from typing import Any

from driftgate.errors import SourceError
from driftgate.graph.parallel import FEWEST_FILES, on_every_core
from driftgate.graph.source_file import WAIVER_MARK, Edge, SourceFile, Unreadable, pack, unpack
from driftgate.languages import SOURCE_SUFFIXES
from driftgate.languages.files import Files
from driftgate.languages.imports import Import
from driftgate.languages.language import Language, Resolver, Settings
from driftgate.languages.target import Targets
from driftgate.memo import Memo
from driftgate.rows import rows
from driftgate.trees.git_trees import MissingObject
from driftgate.trees.paths import follow_links
from driftgate.trees.tree import Tree

_LEADS_OUT = (
    "a symbolic link that leaves the repository, is absolute or loops, so it cannot be read. "
    'Replace it with the file, or list it under "except".'
)


def leads_out(tree: Tree, path: str) -> bool:
    """Whether a symbolic link is named like a source file, and cannot be followed."""
    return path.endswith(SOURCE_SUFFIXES) and follow_links(tree, path) is None


def read(tree: Tree, path: str) -> bytes:
    """A file's bytes. Raises SourceError for a link that leads out."""
    try:
        return tree.read(path)
    except FileNotFoundError:
        if leads_out(tree, path):
            raise SourceError(path, 1, _LEADS_OUT) from None
        raise


class Linker:
    """It also serves any other tree with the same paths and the same configuration."""

    def __init__(self, tree: Tree, languages: Sequence[Language], settings: Settings) -> None:
        self.asked: set[str] = set()
        """The questions that the resolvers have asked of the tree, in any process."""
        self._by_ending = {suffix[1:]: each for each in reversed(languages) for suffix in each.suffixes}
        self._files = Files(tree)
        self._resolvers = Memo[Language, Resolver](lambda language: language.resolver(self._files, settings))

    def link(
        self,
        tree: Tree,
        paths: Sequence[str],
        scanned: Mapping[str, SourceFile],
        resolved: Mapping[str, SourceFile],
    ) -> dict[str, SourceFile]:
        """The files at `paths`, with the help of earlier versions of them.

        One in `scanned` has the same text. In one in `resolved`, each import leads where it does now.
        """

        def link_one(path: str) -> SourceFile:
            return self._link(tree, path, scanned.get(path), resolved.get(path))

        def link_batch(batch: Sequence[str]) -> list[Any]:
            packed = pack(map(link_one, batch))
            return [(packed, self._take_questions())]

        if len(paths) < FEWEST_FILES:
            files = {path: link_one(path) for path in paths}
        else:
            files = {}
            for packed, questions in on_every_core(link_batch, paths):
                files |= unpack(packed)
                self.asked.update(questions)
        self.asked.update(self._take_questions())
        return files

    def resolve(self, importer: str, origin: Import) -> Targets:
        """Where an import would lead, if the file had it."""
        targets = self._resolvers[self._language_of(importer)].resolve(importer, origin)
        self.asked.update(self._take_questions())
        return targets

    def _language_of(self, path: str) -> Language:
        return self._by_ending[path.rpartition(".")[2]]

    def _take_questions(self) -> list[str]:
        questions = list(self._files.asked)
        self._files.asked.clear()
        return questions

    def _link(
        self, tree: Tree, path: str, scanned: SourceFile | None, resolved: SourceFile | None
    ) -> SourceFile:
        language = self._language_of(path)
        mentions_waiver = False
        try:
            if scanned and not scanned.unreadable:
                imports, mentions_waiver = [edge.origin for edge in scanned.edges], scanned.mentions_waiver
            else:
                source = read(tree, path)
                mentions_waiver = WAIVER_MARK.encode() in source
                imports = language.scan(path, source)
            file = SourceFile(path, self._edges(language, path, imports, resolved))
        except SourceError as error:
            file = SourceFile(path, ())
            is_lasting = not isinstance(error, MissingObject)
            file.unreadable = Unreadable(error.path, error.line, error.problem, is_lasting)
        file.mentions_waiver = mentions_waiver
        return file

    def _edges(
        self, language: Language, path: str, imports: list[Import], resolved: SourceFile | None
    ) -> list[Edge]:
        """Most edits add no import, and then no resolver is even loaded."""
        known = {edge.origin.without_line(): edge.targets for edge in resolved.edges} if resolved else None
        targets = [
            (known and known.get(each.without_line())) or self._resolvers[language].resolve(path, each)
            for each in imports
        ]
        return list(rows(Edge, imports, targets))
