"""The folders from which a Python file's absolute imports may start. None has to be named."""

from collections.abc import Iterator
from functools import cached_property

from driftgate.errors import SourceError
from driftgate.languages.config_files import Json, strings, table
from driftgate.languages.files import Files, join
from driftgate.languages.text import with_line_feeds
from driftgate.trees.paths import and_above, child, folder_of

PROJECT_SEARCH_DEPTH = 3
_USUAL_ROOTS = ("lib", "python", "src")
_PROJECT_FILES = ("/pyproject.toml", "/setup.py", "/setup.cfg")


class PythonRoots:
    def __init__(self, files: Files) -> None:
        self._files = files
        self._of_project: dict[str, list[str]] = {}
        self._around: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {}

    def around(self, folder: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The roots of the projects that hold a folder, nearest first; then folders that may be roots."""
        if folder not in self._around:
            above = and_above(folder)
            projects = [each for each in above if not each or self._is_project(each)]
            certain = tuple(dict.fromkeys(root for each in projects for root in self._project_roots(each)))
            possible: list[str] = []
            is_in_package = False
            for each in reversed(above):
                # Inside a package no folder is a root, whether or not it has an `__init__.py`.
                is_in_package = each not in certain and (is_in_package or self._is_package(each))
                if not is_in_package:
                    possible += [root for root in self._with_src(each) if root not in certain]
            self._around[folder] = certain, tuple(dict.fromkeys(possible))
        return self._around[folder]

    def guessed(self, folder: str) -> Iterator[str]:
        """The roots that are not certain. Other projects are searched for only if these run out."""
        certain, possible = self.around(folder)
        yield from possible
        yield from (root for root in self._of_all_projects if root not in certain and root not in possible)

    @cached_property
    def _of_all_projects(self) -> list[str]:
        """For a name that the importer's own project lacks: a sibling's package may be installed."""
        roots: list[str] = []
        manifests = [*self._files.named("pyproject"), *self._files.named("setup")]
        for folder in sorted({folder_of(path) for path in manifests}):
            if 0 <= folder.count("/") < PROJECT_SEARCH_DEPTH and self._is_project(folder):
                roots += self._project_roots(folder)
        return list(dict.fromkeys(roots))

    def _is_project(self, folder: str) -> bool:
        # A `setup.py` beside an `__init__.py` is just a module.
        return any(self._files.exists(folder + name) for name in _PROJECT_FILES) and not self._is_package(
            folder
        )

    def _is_package(self, folder: str) -> bool:
        return self._files.exists(child(folder, "__init__.py"))

    def _with_src(self, folder: str) -> list[str]:
        return [folder, *filter(self._files.is_folder, [child(folder, "src")])]

    def _project_roots(self, folder: str) -> list[str]:
        if folder not in self._of_project:
            declared = [*_in_pyproject(self._pyproject(folder)), *self._in_setup_cfg(folder)]
            roots = [join(folder, root) for root in declared] + self._with_src(folder)[::-1]
            self._of_project[folder] = list(dict.fromkeys(roots))
        return self._of_project[folder]

    def _pyproject(self, folder: str) -> Json:
        path = child(folder, "pyproject.toml")
        if not (data := self._files.read_if_present(path)):
            return {}
        import tomllib

        try:
            return tomllib.loads(with_line_feeds(data).decode(errors="replace"))
        except RecursionError:
            raise SourceError(path, 1, "nested too deeply") from None
        except ValueError as error:
            raise SourceError(path, 1, f"not valid TOML: {error}") from None

    def _in_setup_cfg(self, folder: str) -> list[str]:
        path = child(folder, "setup.cfg")
        data = self._files.read_if_present(path)
        if not data or b"package_dir" not in data:
            return []
        import configparser

        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(with_line_feeds(data).decode(errors="replace"), path)
        except configparser.Error as error:
            raise SourceError(path, 1, f"not valid: {' '.join(str(error).split())}") from None
        entries = [line.strip() for line in parser.get("options", "package_dir", fallback="").splitlines()]
        return [entry[1:].strip() for entry in entries if entry.startswith("=")]


def _in_pyproject(document: Json) -> Iterator[str]:
    tool = table(document, "tool")
    yield from strings(table(tool, "setuptools", "package-dir").get(""))
    yield from strings(table(tool, "setuptools", "packages", "find").get("where"))
    yield from strings(table(tool, "pdm", "build").get("package-dir"))
    yield from strings(table(tool, "maturin").get("python-source"))
    yield from strings(table(tool, "uv", "build-backend").get("module-root"))
    if isinstance(packages := table(tool, "poetry").get("packages"), list):
        yield from strings([table(package).get("from") for package in packages])
    for build in (table(tool, "hatch", "build"), table(tool, "hatch", "build", "targets", "wheel")):
        yield from (folder_of(package.rstrip("/")) for package in strings(build.get("packages")))
        sources = build.get("sources")
        yield from strings(sources) + [folder for folder, to in table(sources).items() if to == ""]
    for pytest in (table(tool, "pytest"), table(tool, "pytest", "ini_options")):
        yield from strings(pytest.get("pythonpath"))
