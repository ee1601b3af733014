"""The projects around a Python file: where its absolute imports may start, and what it may depend on."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from driftgate.errors import SourceError
from driftgate.languages.files import Files, join
from driftgate.languages.python.config_names import (
    MANIFESTS,
    REQUIREMENTS_ENDINGS,
    is_requirements_file,
)
from driftgate.languages.python.manifests import KINDS, Manifest, read_manifest
from driftgate.memo import Memo
from driftgate.trees.paths import and_above, child, folder_of, name_of

SEARCH_DEPTH = 3
"""How deep in the repository another project is looked for, unless it is named as a dependency."""
_USUAL_ROOTS = ("lib", "python", "src")


class Home(NamedTuple):
    """What decides the meaning of a file's absolute imports. Most files of a project share one."""

    roots: tuple[str, ...]
    """Those of the projects that hold the file, nearest first."""
    possible_roots: tuple[str, ...]
    """Its other enclosing folders that are not inside a package."""
    declaring_folders: tuple[str, ...]
    """The folders whose files may declare its dependencies, nearest first."""


class Projects:
    """The Python projects of a tree. None has to be named."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._manifests = Memo(self._manifests_in)
        self._roots = Memo(self._roots_of)
        self._is_project = Memo(self._has_manifest)
        self.is_package: Memo[str, bool] = Memo(lambda folder: files.exists(child(folder, "__init__.py")))
        # PEP 561's marker shows a package that has no `__init__.py`.
        self._is_marked = Memo[str, bool](
            lambda folder: self.is_package[folder] or files.exists(child(folder, "py.typed"))
        )
        self.home = Memo(self._home)
        self.dependencies = Memo(self._dependencies)
        """By declaring folders: the kind of each dependency, and whether these are all there are."""
        self.name_around = Memo(self._name_around)
        """By folder, the normalised name of the nearest project."""
        self.other_roots = Memo(self._other_roots)

    def module_path(self, path: str) -> str:
        """The package path of a file or a folder, from the root that it most likely has."""
        home = self.home[folder_of(path)]
        holding = [root for root in (*home.roots, *home.possible_roots) if path.startswith(child(root, ""))]
        inner = [path.removeprefix(child(root, "")) for root in holding]
        of_packages = (
            each
            for root, each in zip(holding, inner, strict=True)
            if self.is_package[child(root, each.partition("/")[0])]
        )
        return next(of_packages, inner[0] if inner else path)

    def mapped_folder(self, home: Home, top: str) -> str | None:
        """The folder that a project around the file declares to be the package of this name."""
        folders = (
            join(folder, place)
            for folder in home.declaring_folders
            for manifest in self._manifests[folder]
            for name, place in manifest.packages
            if name == top
        )
        return next(folders, None)

    def usual_roots(self, top: str) -> list[str]:
        """The folders named `src`, `lib` or `python` that may hold a module of this name."""
        packages = map(folder_of, self._files.named_in(top, "__init__"))
        folders = map(folder_of, [*packages, *self._files.named(top)])
        return [each for each in dict.fromkeys(folders) if self._is_usual_root(each)]

    def _is_usual_root(self, folder: str) -> bool:
        return (
            name_of(folder) in _USUAL_ROOTS
            and folder.count("/") < SEARCH_DEPTH
            and not self._is_in_package(folder)
        )

    def _is_in_package(self, folder: str) -> bool:
        return any(self.is_package[each] for each in and_above(folder)[:-1])

    def _home(self, folder: str) -> Home:
        above = and_above(folder)
        projects = [each for each in above if not each or self._is_project[each]]
        certain = tuple(dict.fromkeys(root for each in projects for root in self._roots[each]))
        possible: list[str] = []
        declaring = set(projects)
        is_in_package = False
        for each in reversed(above):
            # Inside a package no folder is a root, whether or not it has an `__init__.py`.
            is_in_package = each not in certain and (is_in_package or self._is_marked[each])
            if not is_in_package:
                possible += [root for root in self._with_src(each) if root not in certain]
                if each in self._named_requirements or self._files.is_folder(child(each, "requirements")):
                    declaring.add(each)
        return Home(
            certain, tuple(dict.fromkeys(possible)), tuple(each for each in above if each in declaring)
        )

    def _other_roots(self, home: Home) -> tuple[str, ...]:
        """The roots of the repository's other projects, since a sibling's package may be installed."""
        declared, _ = self.dependencies[home.declaring_folders]
        roots: list[str] = []
        for folder in self._all_projects:
            with suppress(SourceError):  # A broken project is the concern of its own files.
                if folder.count("/") < SEARCH_DEPTH or self._name(folder) in declared:
                    roots += self._roots[folder]
        return tuple(root for root in dict.fromkeys(roots) if root not in (*home.roots, *home.possible_roots))

    @cached_property
    def _all_projects(self) -> list[str]:
        folders = {
            folder_of(path)
            for stem in ("pyproject", "setup")
            for path in self._files.named(stem)
            if name_of(path) in MANIFESTS
        }
        found = (each for each in folders if self._is_project[each] and not self._is_in_package(each))
        return sorted(found, key=lambda folder: (folder.count("/"), folder))

    def _dependencies(self, folders: tuple[str, ...]) -> tuple[dict[str, str], bool]:
        kinds: dict[str, str] = {}
        is_complete = False
        for folder in reversed(folders):
            manifests = list(
                self._with_included(
                    [*(child(folder, name) for name in MANIFESTS), *self._requirements_files(folder)]
                )
            )
            declared = [dependency for manifest in manifests for dependency in manifest.dependencies]
            kinds |= dict(sorted(declared, key=lambda dependency: -KINDS.index(dependency[1])))
            is_complete |= any(manifest.lists_dependencies for manifest in manifests)
        return kinds, is_complete

    def _with_included(self, paths: list[str]) -> Iterator[Manifest]:
        """These files' manifests, and those of the files that they take in with `-r` or the like."""
        pending = [(path, KINDS[0]) for path in paths]
        seen = set(pending)
        while pending:
            path, through = pending.pop()
            for manifest in self._read(iter([path])):
                yield manifest._replace(
                    dependencies=tuple(
                        (name, _weaker(kind, through)) for name, kind in manifest.dependencies
                    ),
                    lists_dependencies=manifest.lists_dependencies and through == KINDS[0],
                )
                included = {
                    (join(folder_of(path), file), _weaker(kind, through))
                    for file, kind in manifest.includes
                    if file.endswith(REQUIREMENTS_ENDINGS)
                }
                pending += sorted(included - seen)
                seen |= included

    def _requirements_files(self, folder: str) -> Iterator[str]:
        yield child(folder, "Pipfile")
        yield from self._named_requirements.get(folder, ())
        yield from filter(is_requirements_file, self._files.under(child(folder, "requirements")))

    @cached_property
    def _named_requirements(self) -> dict[str, list[str]]:
        """By folder, the files such as `requirements.txt` and `test-requirements-2.txt`."""
        found: dict[str, list[str]] = {}
        for path in filter(is_requirements_file, self._files.with_word("requirements")):
            found.setdefault(folder_of(path), []).append(path)
        return found

    def _name_around(self, folder: str) -> str:
        return next((self._name(each) for each in and_above(folder) if self._is_project[each]), "")

    def _name(self, folder: str) -> str:
        return next((manifest.name for manifest in self._manifests[folder] if manifest.name), "")

    def _has_manifest(self, folder: str) -> bool:
        # A `setup.py` beside an `__init__.py` is just a module.
        return (
            any(self._files.exists(child(folder, name)) for name in MANIFESTS) and not self.is_package[folder]
        )

    def _manifests_in(self, folder: str) -> list[Manifest]:
        return self._read(child(folder, name) for name in MANIFESTS)

    def _read(self, paths: Iterator[str]) -> list[Manifest]:
        contents = ((path, self._files.read_if_present(path)) for path in paths)
        return [read_manifest(path, data) for path, data in contents if data is not None]

    def _with_src(self, folder: str) -> list[str]:
        return [folder, *filter(self._files.is_folder, [child(folder, "src")])]

    def _roots_of(self, folder: str) -> list[str]:
        declared = [join(folder, root) for manifest in self._manifests[folder] for root in manifest.roots]
        return list(dict.fromkeys(declared + self._with_src(folder)[::-1]))


def _weaker(one: str, other: str) -> str:
    return max(one, other, key=KINDS.index)
