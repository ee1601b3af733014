"""Resolves Python imports as bce's python-module-graph profile does: by the names of the scanned files."""

from collections.abc import Iterable, Sequence

from driftgate.errors import InputError, SourceError
from driftgate.languages import Import
from driftgate.languages.files import Files, join
from driftgate.languages.target import Target
from driftgate.trees.paths import child, parents


class BcePythonResolver:
    """Making one checks the roots, and that no two modules share a name."""

    def __init__(self, files: Files, roots: Sequence[str], scanned: Iterable[str]) -> None:
        self.files = files
        self._roots = [join("", root) for root in roots]
        for root, written in zip(self._roots, roots, strict=True):
            if not files.is_folder(root):
                raise InputError(f"the Python root {written!r} is not a folder in the repository")
        self._paths: dict[str, str] = {}
        """Each module's file, by its name with slashes for dots."""
        by_folded_name: dict[str, str] = {}
        for path in sorted(scanned):
            name = self._within_root(path).removesuffix(".py").removesuffix("/__init__")
            if name == "__init__":
                raise InputError(
                    f"{path}: a Python root cannot itself be a package; name the folder above it"
                )
            if (other := by_folded_name.setdefault(name.lower(), path)) != path:
                raise InputError(f"{other} and {path} have the same module name, ignoring case")
            self._paths[name] = path
        self._folders = {folder for name in self._paths for folder in parents(name)}

    def resolve(self, importer: str, imp: Import) -> tuple[Target, ...]:
        """An import's modules, or its package."""
        if imp.form == "opaque":
            return (Target("unresolved", imp.specifier, "it can import anything at run time"),)
        name = self._absolute_name(importer, imp)
        inner = [Target("module", path) for each in imp.names if (path := self._paths.get(f"{name}/{each}"))]
        if name in self._paths:
            return Target("module", self._paths[name]), *inner
        if name in self._folders:
            return tuple(inner) or (Target("unresolved", imp.specifier, "its folder has no __init__.py"),)
        return (Target("package", name.partition("/")[0]),)

    def _within_root(self, path: str) -> str:
        prefixes = [child(root, "") for root in self._roots if path.startswith(child(root, ""))]
        if len(prefixes) != 1:
            raise InputError(f"{path}: must be in exactly one of the Python roots, but is in {len(prefixes)}")
        return path.removeprefix(prefixes[0])

    def _absolute_name(self, importer: str, imp: Import) -> str:
        rest = imp.specifier.lstrip(".")
        level = len(imp.specifier) - len(rest)
        packages = list(parents(self._within_root(importer))) if level else []
        if level > len(packages):
            raise SourceError(
                importer, imp.line, f"the import {imp.specifier!r} climbs above the top package"
            )
        return join(packages[level - 1] if level else "", rest.replace(".", "/"))
