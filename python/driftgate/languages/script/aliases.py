"""The aliases and virtual modules that apply in a folder, beyond those of its tsconfig."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from driftgate.languages.config_files import parse_object, strings, table
from driftgate.languages.files import Files, is_outside, join
from driftgate.languages.script.ambient import declared_modules
from driftgate.languages.script.bundlers import WrittenAlias, alias_patterns, read_aliases
from driftgate.languages.script.config_names import (
    ALIAS_FIELDS,
    BABEL_FILES,
    DENO_FILES,
    TOOLS,
    is_tool_config,
)
from driftgate.languages.script.folders import inherited
from driftgate.languages.script.frameworks import ALWAYS_VIRTUAL, FRAMEWORKS, Framework
from driftgate.languages.script.packages import Packages
from driftgate.languages.script.specifiers import best_match, is_relative
from driftgate.memo import Memo
from driftgate.trees.paths import and_above, child, folder_of, name_of

_CONFIG_FOLDERS = (".config", "build", "config", "configs", "webpack")
"""A configuration in one of these belongs to the folder above."""


class Alias(NamedTuple):
    """What a specifier stands for: a path from the root, another specifier, or neither if unreadable."""

    path: str | None = None
    specifier: str = ""
    is_certain: bool = True
    """Whether it means this path even if no file is there."""


AliasTable = dict[str, list[Alias]]
"""By pattern. A `*` in the pattern stands for the `*` in what it means."""


def path_aliases(aliases: Iterable[tuple[str, str]]) -> AliasTable:
    """A table from plain aliases, each with its path from the tree's root."""
    return {key: [Alias(value)] for each in aliases for key, value in alias_patterns(*each).items()}


def matching(aliases: AliasTable, specifier: str) -> list[Alias]:
    """What the best pattern makes of a specifier."""
    match = best_match(aliases, specifier)
    if not match:
        return []
    key, star = match
    return [
        Alias(path and join("", _filled(path, star)), _filled(name, star), is_certain)
        for path, name, is_certain in aliases[key]
    ]


def _filled(text: str, star: str) -> str:
    return text.replace("*", star, 1)


class Aliases:
    """Finds the configurations around a folder, and reads each when it is first needed."""

    def __init__(self, files: Files, packages: Packages) -> None:
        self._files = files
        self._packages = packages
        self._scopes: dict[str, str] = {}
        self._tables = Memo(self._tables_in)
        self._frameworks = Memo(self._frameworks_in)

    def scope(self, folder: str) -> str:
        """The nearest folder with a package or a configuration. Below it, all files see the same names."""
        return inherited(self._scopes, folder, self._own_or, "")

    def _own_or(self, folder: str, above: str) -> str:
        return folder if folder in self._configs or self._packages.at(folder) else above

    def tables(self, folder: str) -> Iterator[AliasTable]:
        """The tables that apply in a folder, nearest first."""
        for above in and_above(folder):
            yield from self._tables[above]

    def is_virtual(self, folder: str, specifier: str) -> bool:
        """Whether a framework around the folder makes up a module of this name."""
        frameworks = [framework for above in and_above(folder) for framework in self._frameworks[above]]
        globs = (*ALWAYS_VIRTUAL, *(glob for framework in frameworks for glob in framework.virtual))
        return any(fnmatchcase(specifier, glob) for glob in globs)

    def is_declared(self, folder: str, specifier: str) -> bool:
        """Whether any `.d.ts` file declares this module by name, or one in this package by a pattern."""
        package = self._packages.folder_around(folder)
        names = (name for home, name in self._declared if home == package or "*" not in name)
        return best_match(names, specifier) is not None

    @cached_property
    def _declared(self) -> list[tuple[str, str]]:
        """Each declared module, after the package that declares it."""
        return [
            (self._packages.folder_around(folder_of(path)), name)
            for path in self._files.with_word("d")
            if path.endswith(".d.ts")
            for name in declared_modules(self._files.read_if_present(path) or b"")
        ]

    def has_framework(self, folder: str) -> bool:
        """Whether a known framework is around the folder."""
        return any(self._frameworks[above] for above in and_above(folder))

    @cached_property
    def _configs(self) -> dict[str, list[str]]:
        """The configuration files, by the folder that they apply to."""
        found = defaultdict(list)
        for stem in ("deno", *TOOLS):
            for path in self._files.named(stem):
                if name_of(path) in DENO_FILES or is_tool_config(path):
                    folder = folder_of(path)
                    is_aside = (
                        stem != "deno"
                        and name_of(folder) in _CONFIG_FOLDERS
                        and not self._packages.at(folder)
                    )
                    found[folder_of(folder) if is_aside else folder].append(path)
        return dict(found)

    def _frameworks_in(self, folder: str) -> list[Framework]:
        package = self._packages.at(folder)
        tools = {name_of(path).partition(".")[0] for path in self._configs.get(folder, ())}
        return [
            each
            for each in FRAMEWORKS
            if each.tool in tools or (package and each.package in package.dependencies)
        ]

    def _tables_in(self, folder: str) -> list[AliasTable]:
        tables = []
        package = self._packages.at(folder)
        for_babel = [child(folder, name) for name in BABEL_FILES] if package or not folder else []
        for path in (*filter(self._files.exists, for_babel), *self._configs.get(folder, ())):
            data = self._files.read_if_present(path) or b""
            if name_of(path) in DENO_FILES:
                tables.append(self._import_map(path, data))
            else:
                tables.append(self._table(read_aliases(path, data), folder_of(path), folder))
        fields = (
            {field: package.manifest[field] for field in ALIAS_FIELDS if field in package.manifest}
            if package
            else {}
        )
        if fields:
            tables.append(
                self._table(read_aliases("package.js", json.dumps(fields).encode()), folder, folder)
            )
        for framework in self._frameworks[folder]:
            tables.append(
                path_aliases((key, self._first_folder(folder, names)) for key, names in framework.aliases)
            )
        return [each for each in tables if each]

    def _first_folder(self, folder: str, names: tuple[str, ...]) -> str:
        places = [join(folder, name) for name in names]
        return next(filter(self._files.is_folder, places[:-1]), places[-1])

    def _table(self, written: list[WrittenAlias], own_folder: str, project: str) -> AliasTable:
        aliases = defaultdict(list)
        for key, value, start, is_certain in written:
            path = join(own_folder if start == "file" else project, value)
            _, is_installed, name = f"/{path}".rpartition("/node_modules/")
            if start == "name" and not self._files.is_folder(join(project, value.partition("/")[0])):
                aliases[key].append(Alias(specifier=value))
            elif is_installed:
                aliases[key] += [Alias(specifier=name)] if key != "*" else []
            else:
                aliases[key].append(
                    Alias(None if start == "unknown" or is_outside(path) else path, "", is_certain)
                )
        return dict(aliases)

    def _import_map(self, path: str, data: bytes) -> AliasTable:
        document = parse_object(data, path, has_comments=True)
        for name in strings(document.get("importMap")):
            path = join(folder_of(path), name)
            linked = self._files.read_if_present(path) if path.endswith((".json", ".jsonc")) else None
            document = parse_object(linked or b"{}", path, has_comments=True)
        aliases: AliasTable = {}
        for name, target in table(document, "imports").items():
            for key, value in alias_patterns(name, target).items() if isinstance(target, str) else ():
                aliases[key] = [
                    Alias(join(folder_of(path), value)) if is_relative(value) else Alias(specifier=value)
                ]
        return aliases
