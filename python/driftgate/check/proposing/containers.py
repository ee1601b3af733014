"""Divides a project into containers: folders whose parts may be layers, or independent of each other."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from typing import NamedTuple

from driftgate.languages import LANGUAGES, is_index
from driftgate.trees.globs import Globs
from driftgate.trees.paths import and_above, child, folder_of, name_of, parents

TEST_PATTERNS = (
    *(f"{name}/**" for name in ("test", "tests", "__tests__", "__mocks__", "spec", "e2e", "testing")),
    *(f"{name}/**" for name in ("fixtures", "__fixtures__", "__testfixtures__", "testdata")),
    *(
        "*.*test.*",
        "*.test-d.*",
        "*.spec.*",
        "*_test.*",
        "*.stories.*",
        "test_*.py",
        "tests.py",
        "conftest.py",
    ),
)
"""In any folder. Tests import whatever they need."""
MAYBE_SHIPPED = ("spec/**", "testing/**")
"""Those of them that are part of the code where the code imports them."""
# These names mean something else deeper in the code, where "docs" may be a feature.
_BESIDE_THE_CODE = re.compile(
    r"\..*|(.*[-_])?(docs?|examples?|samples?|demos?|playgrounds?|bench|benchmarks?|e2e|fixtures|mocks)"
    r"|documentation|website|tutorials?|scripts|tools|vendor|third_party|dist|build|public|static"
    r"|boilerplate|stubs?|test[-_].*",
    re.IGNORECASE,
)
_FEATURE_FOLDERS = re.compile(
    r"features?|modules|domains|slices|apps|plugins|extensions|adapters|integrations|connectors|providers"
)
_MANIFESTS = {name for language in LANGUAGES for name in language.manifests}
_SMALLEST_SHARE = 0.15
"""Of its package's files, for a folder to be more than a detail."""
_FEWEST_ALIKE = 3


class Container(NamedTuple):
    """A folder, and the part of it that each file is in. A part is a subfolder, a module or a package."""

    folder: str
    """It ends in `<app>` if it stands for several folders that are alike."""
    parts: Mapping[str, str]
    """By file, the path of its part, from the folder."""
    main_parts: Set[str]
    """Those that are more than one loose file."""
    instances: Mapping[str, str]
    """By file, what `<app>` stands for. Empty if there is no `<app>`."""

    def spellings(self, names: Collection[str]) -> list[str]:
        """Globs for these parts, from the folder."""
        found = set()
        for path, part in self.parts.items():
            if part in names:
                inside = path.removeprefix(
                    child(self.folder.replace("<app>", self.instances.get(path, "")), "")
                )
                found.add(f"{literal(part)}/**" if inside.startswith(f"{part}/") else literal(inside))
        return sorted(found)

    @property
    def glob(self) -> str:
        """The folder, as the start of a glob."""
        if self.instances:
            return child(literal(folder_of(self.folder)), "<app>/")
        return child(literal(self.folder), "")


class Siblings(NamedTuple):
    """Subfolders that play one role, as features do."""

    folder: str
    members: Mapping[str, str]
    """By file, the name of its subfolder."""
    is_named_so: bool
    """The folder's name says that all its subfolders play that role."""


class Layout:
    """Where the code is among a project's files."""

    def __init__(
        self, paths: Iterable[str], sources: Iterable[str], test_patterns: Iterable[str] = TEST_PATTERNS
    ) -> None:
        self._packages = {folder_of(path) for path in paths if name_of(path) in _MANIFESTS}
        tests = Globs(tuple(f"**/{pattern}" for pattern in test_patterns))
        untested = sorted(path for path in sources if not tests.matches(path))
        self.code = [path for path in untested if not self._side_folder(path)] or untested
        """The source files, but for tests, documentation, samples and tools."""
        self._files = defaultdict[str, list[str]](list)
        for path in self.code:
            for folder in and_above(folder_of(path)):
                self._files[folder].append(path)
        packaged = Counter(each for path in self.code for each in parents(self._package_of(path)))
        self._of_packages = {
            folder for folder, count in packaged.items() if 2 * count > len(self._files[folder])
        }

    def _side_folder(self, path: str) -> str:
        """The folder of documentation, samples or tools that holds a file, if any."""
        for folder in reversed(list(parents(path))):
            parent = folder_of(folder)
            is_at_a_root = not parent or parent in self._packages or folder in self._packages
            is_template = "{{" in folder
            if is_template or (is_at_a_root and _BESIDE_THE_CODE.fullmatch(name_of(folder))):
                return folder
        return ""

    def containers(self) -> Iterator[Container]:
        """Each package and each large folder of one. Then each set of folders that are alike."""
        for folder, files in sorted(self._files.items()):
            if self._share(folder) >= _SMALLEST_SHARE:
                # The folder's own index offers the names of any part, so it has no place among them.
                inner = (path for path in files if not (folder_of(path) == folder and is_index(path)))
                parts = {path: self._part(folder, path) for path in inner}
                subfolders = {part for part in parts.values() if child(folder, part) in self._files}
                if len(subfolders) > 1 or self._share(folder) > 0.5:
                    yield Container(folder, parts, subfolders, {})
        for siblings in self.siblings():
            parts = {
                path: _first_module(path.removeprefix(child(siblings.folder, f"{member}/")))
                for path, member in siblings.members.items()
            }
            owners = Counter(
                part for part, _ in {(parts[path], each) for path, each in siblings.members.items()}
            )
            common = {path: part for path, part in parts.items() if owners[part] >= _FEWEST_ALIKE}
            if common:
                yield Container(
                    child(siblings.folder, "<app>"), common, set(common.values()), siblings.members
                )

    def siblings(self) -> Iterator[Siblings]:
        """The subfolders of a folder such as `features`, and those of a large folder that are alike."""
        for folder, files in sorted(self._files.items()):
            split = {path: path.removeprefix(child(folder, "")).partition("/") for path in files}
            members = {path: name for path, (name, slash, _) in split.items() if slash}
            is_named_so = bool(_FEATURE_FOLDERS.fullmatch(name_of(folder)))
            if not is_named_so:
                contents = {(name, _first_module(split[path][2])) for path, name in members.items()}
                alike = _alike(contents) if self._share(folder) >= _SMALLEST_SHARE else set()
                alike = {name for name in alike if child(folder, name) not in self._packages}
                members = {path: name for path, name in members.items() if name in alike}
            if len(set(members.values())) > 1:
                yield Siblings(folder, members, is_named_so)

    def roots(self) -> list[str]:
        """The outermost packages and folders that hold code, or else the root."""
        parts = {self._part("", path) for path in self.code}
        return sorted(parts & self._files.keys()) or [""]

    def size(self, folder: str) -> int:
        """How many files of the code a folder holds."""
        return len(self._files[folder])

    def _package_of(self, path: str) -> str:
        return next((each for each in and_above(path) if each in self._packages), "")

    def _share(self, folder: str) -> float:
        return self.size(folder) / self.size(self._package_of(folder))

    def _part(self, folder: str, path: str) -> str:
        """A folder that only holds packages, such as `libs`, is no part: each package is."""
        start = child(folder, "")
        for each in reversed(list(parents(path))):
            if each.startswith(start) and (each in self._packages or each not in self._of_packages):
                return each.removeprefix(start)
        return path.removeprefix(start).rpartition(".")[0]


def literal(path: str) -> str:
    """A glob for a path. `?` stands in for what would be read as syntax, or cannot be written."""
    return re.sub("[*{},<\ud800-\udfff]|^!|(?<=^re):", "?", path)


def _first_module(path: str) -> str:
    name, slash, _ = path.partition("/")
    return name if slash else name.rpartition(".")[0]


def _alike(contents: Set[tuple[str, str]]) -> set[str]:
    """The folders that hold two or more names that several of the others hold too."""
    named = [(folder, name) for folder, name in contents if name not in ("index", "__init__")]
    owners = Counter(name for _, name in named)
    shared = Counter(folder for folder, name in named if owners[name] >= _FEWEST_ALIKE)
    alike = {folder for folder, count in shared.items() if count > 1}
    return alike if len(alike) >= _FEWEST_ALIKE else set()
