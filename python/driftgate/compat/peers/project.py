"""The folder whose configurations are converted."""

import configparser
import os
import tomllib
from collections.abc import Callable, Iterable
from functools import cached_property

import yaml

from driftgate.compat.peers.conversion import Inexact, Table
from driftgate.errors import InputError
from driftgate.languages.config_files import parse_object
from driftgate.trees.paths import name_of, parents
from driftgate.trees.tree import Tree

MAX_CONFIG_BYTES = 1_000_000
_SAMPLE_FOLDERS = frozenset(
    {"example", "examples", "sample", "samples", "template", "templates", "fixture", "fixtures", "testdata"}
    | {"__fixtures__", "__mocks__", "node_modules", "vendor", "third_party"}
)
_TEST_FOLDERS = frozenset({"test", "tests", "__tests__"})


class Project:
    """Paths are from this folder, as the rule file's will be."""

    def __init__(self, tree: Tree, prefix: str, location: str, announce: Callable[[str], None]) -> None:
        self._tree = tree
        self._prefix = prefix
        self.location = os.path.realpath(location)
        """Where the folder is on disk."""
        self.announce = announce
        """Told the path of each program before it is run."""
        self.paths = frozenset(path[len(prefix) :] for path in tree.paths() if path.startswith(prefix))

    @cached_property
    def folders(self) -> frozenset[str]:
        return frozenset(folder for path in self.paths for folder in parents(path))

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in self.paths:
            by_name.setdefault(name_of(path), []).append(path)
        return by_name

    def named(self, *names: str) -> list[str]:
        """The files of these names: a folder's before those below it, and within it in the order given."""
        found = {path for name in names for path in self._by_name.get(name, ())}
        return sorted(found, key=lambda path: (path.split("/")[:-1], names.index(name_of(path))))

    def under(self, prefix: str) -> list[str]:
        return sorted(path for path in self.paths if path.startswith(prefix))

    def read(self, path: str) -> bytes:
        try:
            data = self._tree.read(self._prefix + path)
        except OSError as error:
            raise Inexact(f"{path} cannot be read: {error.strerror or 'it is not there'}") from None
        if len(data) > MAX_CONFIG_BYTES:
            raise Inexact(f"{path} is larger than {MAX_CONFIG_BYTES:,} bytes")
        return data

    def mentions(self, path: str, word: str) -> bool:
        """Whether a file that many tools share holds a word, so that only then must it be valid."""
        try:
            return word.encode() in self.read(path).replace(b"\0", b"")
        except InputError:
            return False

    def text(self, path: str) -> str:
        try:
            return self.read(path).decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
        except UnicodeDecodeError:
            raise Inexact(f"{path} is not UTF-8 text") from None

    def json(self, path: str) -> Table:
        return parse_object(self.text(path).encode(), path, has_comments=True)

    def toml(self, path: str) -> Table:
        try:
            return tomllib.loads(self.text(path))
        except (ValueError, RecursionError) as error:
            raise Inexact(f"{path} is not valid TOML: {error}") from None

    def yaml(self, path: str) -> Table:
        try:
            document = yaml.safe_load(self.text(path))
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise Inexact(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
        if not isinstance(document, dict | None):
            raise Inexact(f"{path} must hold a table")
        return document or {}

    def ini(self, path: str) -> dict[str, dict[str, str]]:
        parser = configparser.ConfigParser(interpolation=None)
        try:
            parser.read_string(self.text(path), path)
        except (configparser.Error, AttributeError) as error:  # The second, for a stray indented line.
            raise Inexact(f"{path} is not valid INI: {' '.join(str(error).split())}") from None
        return {name: dict(parser[name]) for name in parser.sections()}


def prefix_of(path: str) -> str:
    """A file's folder with its slash, or nothing at the top."""
    return path[: path.rfind("/") + 1]


def is_sample(path: str) -> bool:
    """Whether a file lies among examples, fixtures or others' code, whose rules are not the project's."""
    return not _SAMPLE_FOLDERS.isdisjoint(path.split("/")[:-1])


def own_configs(paths: Iterable[str]) -> list[str]:
    """The first of each folder's configurations, outside samples, tests and the documentation."""
    first: dict[str, str] = {}
    for path in paths:
        is_test = not _TEST_FOLDERS.isdisjoint(path.split("/"))
        if not (is_sample(path) or is_test or path.startswith(("doc/", "docs/"))):
            first.setdefault(prefix_of(path), path)
    return list(first.values())
