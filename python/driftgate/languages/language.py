"""What the graph needs of a language."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from driftgate.languages.files import Files
from driftgate.languages.imports import Import
from driftgate.languages.target import Targets
from driftgate.trees.tree import Tree


class Settings(NamedTuple):
    """A rule file's `[resolve]` table."""

    aliases: tuple[tuple[str, str], ...] = ()
    """Each alias, with the path from the tree's root that it stands for."""
    virtual: tuple[str, ...] = ()
    """Globs on the specifiers of modules that are no file and no package."""
    folder: str = ""
    """The rule file's folder."""


class Listing(NamedTuple):
    """A package's name, and those of the packages that its manifest lists."""

    name: str = ""
    dependencies: frozenset[str] = frozenset()


class Resolver(Protocol):
    """Belongs to one tree, and reads only what the imports given to it need."""

    def resolve(self, importer: str, imp: Import) -> Targets:
        """Everything that an import leads to. Raises SourceError for a bad configuration file."""


class Language(Protocol):
    """Light to import: a language loads its scanner and its resolver when they are first used."""

    name: str
    suffixes: tuple[str, ...]
    """The endings of its source files."""
    manifests: tuple[str, ...]
    """The names of the files that make a folder a package."""

    def scan(self, path: str, source: bytes) -> list[Import]:
        """A file's imports. Raises SourceError where one could be hidden, as by an unterminated string."""

    def resolver(self, files: Files, settings: Settings) -> Resolver:
        """A resolver that learns of the tree only through `files`."""

    def configures(self, path: str) -> bool:
        """Whether a resolver might read this file, judged by its name alone."""

    def settings_digest(self, path: str, data: bytes) -> bytes:
        """What matters of a configuration file. Two versions that agree in it resolve imports alike."""

    def relative_imports_digest(self, path: str, data: bytes) -> bytes:
        """The same, for only those imports that start with a dot and find their file."""

    def listing(self, path: str, data: bytes) -> Listing:
        """What one of its manifests lists, if the language can tell. Raises SourceError."""

    def doubt_about(self, package: str) -> str:
        """Why a rule's name for a package may match no import of it. Empty if there is no reason."""

    def missing_parts(self, tree: Tree, importer: str, imp: Import, targets: Targets) -> Iterable[Targets]:
        """The modules that an import asks of a folder's index, and that the folder does not have."""

    def module_of(self, path: str) -> str:
        """The path by which a source file is imported: `a/b` for `a/b.ts` and for `a/b/__init__.py`."""
