"""Reads a tsconfig, with all that it extends, for the options that decide where imports lead."""

from collections.abc import Callable
from typing import Any

from driftgate.errors import SourceError
from driftgate.languages.config_files import Json, parse_object, strings, table
from driftgate.languages.files import Files, join
from driftgate.languages.script.specifiers import best_match, is_relative
from driftgate.trees.paths import folder_of

MAX_EXTENDS = 50
RESOLUTIONS = ("node", "node10", "node16", "nodenext", "bundler", "classic")

_FILE_LISTS = ("files", "include", "exclude")
_SHAPES: dict[str, type] = {
    "baseUrl": str,
    "customConditions": list,
    "declarationDir": str,
    "moduleResolution": str,
    "moduleSuffixes": list,
    "outDir": str,
    "paths": dict,
    "resolveJsonModule": bool,
    "rootDir": str,
    "rootDirs": list,
} | dict.fromkeys(_FILE_LISTS, list)
_SHAPE_NAMES = {str: "a string", list: "a list", dict: "an object", bool: "true or false"}

Options = dict[str, tuple[Any, str]]
"""Each value with the folder of the file that set it, from which its paths start."""


class TsConfig:
    """One tsconfig, with what it inherits."""

    def __init__(self, path: str, settings: Options, references: list[str], missing: list[str]) -> None:
        self.path = path
        self.references = references
        self.missing = missing
        """Files that it extends by a relative path, and that the tree lacks."""
        self.settings = settings
        self.resolution: str = (self.value("moduleResolution") or "").lower()
        self.suffixes = strings(self.value("moduleSuffixes")) or [""]
        self.root_dirs = self.places("rootDirs")
        self.base_url = next(iter(self.places("baseUrl")), None)
        patterns, folder = settings.get("paths", ({}, ""))
        folder = folder if self.base_url is None else self.base_url
        self.aliases = {
            key: [(folder, target) for target in targets] for key, targets in (patterns or {}).items()
        }

    def value(self, option: str) -> Any:
        """An option as written, or None."""
        return self.settings[option][0] if option in self.settings else None

    def places(self, option: str) -> list[str]:
        """An option's paths, from the tree's root."""
        value, folder = self.settings.get(option, (None, ""))
        return [self.place(folder, entry) for entry in strings(value)]

    def place(self, folder: str, path: str) -> str:
        """A path that a tsconfig in `folder` names, from the tree's root."""
        path = path.replace("\\", "/")
        if path.startswith("${configDir}"):
            folder, path = folder_of(self.path), f"./{path.removeprefix('${configDir}')}"
        return join(folder, path)

    def alias_for(self, specifier: str) -> tuple[str, str] | None:
        """The key of `paths` that applies, and what its `*` stands for."""
        return best_match(self.aliases, specifier) if self.aliases else None

    def alias_places(self, specifier: str, *, catch_all: bool = True) -> list[str]:
        """The paths that `paths` gives a specifier. A catch-all key is one that starts with `*`."""
        key, star = self.alias_for(specifier) or ("", "")
        targets = self.aliases.get(key, []) if catch_all or not key.startswith("*") else []
        return [self.place(folder, target.replace("*", star, 1)) for folder, target in targets]


NO_CONFIG = TsConfig("", {}, [], [])

FindInPackage = Callable[[str, str], str | None]
"""From the extending file's path and a package's specifier, the file extended, if the tree has it."""


class TsConfigReader:
    """Reads each tsconfig of a tree once."""

    def __init__(self, files: Files, find_in_package: FindInPackage) -> None:
        self._files = files
        self._find_in_package = find_in_package
        self._configs: dict[str, TsConfig] = {}

    def read(self, path: str) -> TsConfig:
        """The tsconfig at a path. Raises SourceError if it, or one that it extends, is not valid."""
        return self._read(path, ())

    def _read(self, path: str, extended_by: tuple[str, ...]) -> TsConfig:
        if path in self._configs:
            return self._configs[path]
        if path in extended_by:
            raise SourceError(path, 1, f"`extends` goes in a circle: {' -> '.join((*extended_by, path))}")
        if len(extended_by) > MAX_EXTENDS:
            raise SourceError(extended_by[0], 1, f"`extends` goes more than {MAX_EXTENDS} files deep")
        data = self._files.read_if_present(path)
        if data is None:
            raise SourceError(path, 1, "no such tsconfig")
        document = parse_object(data, path, has_comments=True)
        settings, missing = self._inherited(path, document.get("extends"), (*extended_by, path))
        settings |= _own_settings(path, document)
        config = self._configs[path] = TsConfig(path, settings, self._references(path, document), missing)
        return config

    def _inherited(self, path: str, extends: object, chain: tuple[str, ...]) -> tuple[Options, list[str]]:
        if extends is not None and strings(extends) not in (extends, [extends]):
            raise SourceError(path, 1, "`extends` must be a path or a list of paths")
        settings: Options = {}
        missing: list[str] = []
        for name in strings(extends):
            name = name.replace("\\", "/")
            if is_relative(name):
                named = join(folder_of(path), name)
                parent = next((file for file in (named, f"{named}.json") if self._files.exists(file)), None)
                missing += [] if parent else [named]
            else:
                parent = self._find_in_package(path, name)
            if parent:
                inherited = self._read(parent, chain)
                missing += inherited.missing
                settings |= inherited.settings
        return settings, list(dict.fromkeys(missing))

    def _references(self, path: str, document: Json) -> list[str]:
        entries = document.get("references")
        named = [table(entry).get("path") for entry in entries] if isinstance(entries, list) else []
        places = [join(folder_of(path), name.replace("\\", "/")) for name in strings(named)]
        return [place if place.endswith(".json") else join(place, "tsconfig.json") for place in places]


def _own_settings(path: str, document: Json) -> Options:
    options = document.get("compilerOptions") or {}
    if not isinstance(options, dict):
        raise SourceError(path, 1, "`compilerOptions` must be an object")
    settings: Options = {}
    for option, shape in _SHAPES.items():
        holder = document if option in _FILE_LISTS else options
        if option in holder:
            if holder[option] is not None and not isinstance(holder[option], shape):
                raise SourceError(path, 1, f"`{option}` must be {_SHAPE_NAMES[shape]}")
            settings[option] = (holder[option], folder_of(path))
    for key, targets in (options.get("paths") or {}).items():
        if strings(targets) != targets:
            raise SourceError(path, 1, f"`paths` must give a list of paths for {key!r}")
    if (options.get("moduleResolution") or "bundler").lower() not in RESOLUTIONS:
        raise SourceError(path, 1, f"`moduleResolution` must be one of {', '.join(RESOLUTIONS)}")
    return settings
