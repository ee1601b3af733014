"""Python."""

from collections.abc import Iterable

from driftgate.languages.files import Files
from driftgate.languages.imports import Import
from driftgate.languages.language import Listing, Resolver, Settings
from driftgate.languages.python.config_names import MANIFESTS, REQUIREMENTS_ENDINGS
from driftgate.languages.python.distributions import doubt_about
from driftgate.languages.python.package_names import missing_parts
from driftgate.languages.target import Targets
from driftgate.trees.paths import folder_of, name_of
from driftgate.trees.tree import Tree

PYTHON_SUFFIXES = (".py", ".pyi")


class Python:
    """The `Language` of Python."""

    name = "python"
    suffixes: tuple[str, ...] = (*PYTHON_SUFFIXES, ".ipynb")
    manifests: tuple[str, ...] = MANIFESTS

    def scan(self, path: str, source: bytes) -> list[Import]:
        if path.endswith(".ipynb"):
            from driftgate.languages.python.notebook import scan_notebook

            return scan_notebook(path, source)
        from driftgate.languages.python.scanner import scan_python

        return scan_python(path, source)

    def resolver(self, files: Files, settings: Settings) -> Resolver:
        from driftgate.languages.python.resolver import PythonResolver

        return PythonResolver(files, settings)

    def configures(self, path: str) -> bool:
        return name_of(path) in (*MANIFESTS, "Pipfile") or path.endswith(REQUIREMENTS_ENDINGS)

    def settings_digest(self, path: str, data: bytes) -> bytes:
        from driftgate.languages.python.digests import settings_digest

        return settings_digest(path, data)

    def listing(self, path: str, data: bytes) -> Listing:
        return Listing()

    def doubt_about(self, package: str) -> str:
        return doubt_about(package)

    def relative_imports_digest(self, path: str, data: bytes) -> bytes:
        return self.settings_digest(path, data)

    def missing_parts(self, tree: Tree, importer: str, imp: Import, targets: Targets) -> Iterable[Targets]:
        return missing_parts(tree, importer, imp, targets)

    def module_of(self, path: str) -> str:
        stem = path.rpartition(".")[0]
        return folder_of(stem) if name_of(stem) == "__init__" else stem
