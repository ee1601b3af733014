"""The resolvers as engine/ uses them. This goes with engine/."""

from collections.abc import Collection, Iterable, Sequence

from driftgate.compat.bce.languages import bce_languages
from driftgate.languages import LANGUAGES, Import
from driftgate.languages.files import Files
from driftgate.languages.language import Language, Settings
from driftgate.languages.target import Target
from driftgate.memo import Memo
from driftgate.trees.tree import Tree


class Resolver:
    def __init__(self, tree: Tree, languages: Sequence[Language]) -> None:
        self.files = Files(tree)
        self._languages = languages
        self._resolvers = Memo(lambda language: language.resolver(self.files, Settings()))
        self._resolvers[languages[0]]

    def resolve(self, importer: str, imp: Import) -> tuple[Target, ...]:
        language = next((x for x in self._languages if importer.endswith(x.suffixes)), self._languages[0])
        return self._resolvers[language].resolve(importer, imp)

    def is_affected_by(self, added_or_deleted: Iterable[str], modified: Iterable[str]) -> bool:
        return bool(list(added_or_deleted)) or self.files.is_affected_by((), modified)


def configures(path: str) -> bool:
    return any(language.configures(path) for language in LANGUAGES)


def bce_script_resolver(tree: Tree, tsconfig: str | None) -> Resolver:
    return Resolver(tree, bce_languages("typescript", tsconfig, (), bool))


def bce_python_resolver(tree: Tree, roots: Sequence[str], scanned: Collection[str]) -> Resolver:
    return Resolver(tree, bce_languages("python", None, roots, scanned.__contains__))


def language_resolver(tree: Tree) -> Resolver:
    return Resolver(tree, LANGUAGES)
