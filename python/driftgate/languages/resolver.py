"""The three resolvers, behind one interface. Each is loaded when first needed."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence

from driftgate.languages import PYTHON_SUFFIXES, Import
from driftgate.languages.files import Files
from driftgate.languages.target import Target
from driftgate.trees.paths import name_of
from driftgate.trees.tree import Tree

_CONFIG_ENDINGS = (".json", ".jsonc", "pnpm-workspace.yaml", "pyproject.toml", "setup.cfg", "setup.py")


class Resolver(ABC):
    """Belongs to one tree, and reads only what the imports given to it need."""

    def __init__(self, files: Files) -> None:
        self.files = files

    @abstractmethod
    def resolve(self, importer: str, imp: Import) -> tuple[Target, ...]:
        """Everything that an import may lead to, the likeliest first."""

    def is_affected_by(self, added_or_deleted: Iterable[str], modified: Iterable[str]) -> bool:
        """Whether a change could alter any answer given so far. A changed link counts as added."""
        return self.files.is_affected_by(added_or_deleted, modified)


def configures(path: str) -> bool:
    """Whether this file, without being imported, can decide where an import in another file leads."""
    return path.endswith(_CONFIG_ENDINGS) or name_of(path).startswith("tsconfig")


def bce_script_resolver(tree: Tree, tsconfig: str | None) -> Resolver:
    from driftgate.compat.bce.script_resolver import BceScriptResolver

    return BceScriptResolver(Files(tree), tsconfig)


def bce_python_resolver(tree: Tree, roots: Sequence[str], scanned: Collection[str]) -> Resolver:
    from driftgate.compat.bce.python_resolver import BcePythonResolver

    return BcePythonResolver(Files(tree), roots, scanned)


def language_resolver(tree: Tree) -> Resolver:
    return _LanguageResolver(Files(tree))


class _LanguageResolver(Resolver):
    _script: Resolver | None = None
    _python: Resolver | None = None

    def resolve(self, importer: str, imp: Import) -> tuple[Target, ...]:
        if importer.endswith(PYTHON_SUFFIXES):
            if self._python is None:
                from driftgate.languages.python.resolver import PythonResolver

                self._python = PythonResolver(self.files)
            return self._python.resolve(importer, imp)
        if self._script is None:
            from driftgate.languages.script.resolver import ScriptResolver

            self._script = ScriptResolver(self.files)
        return self._script.resolve(importer, imp)
