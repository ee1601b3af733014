"""Spells the way from one module to another. The engine's resolver confirms each guess."""

import re
from contextlib import suppress
from functools import cached_property

from driftgate.errors import SourceError
from driftgate.graph.import_graph import ImportGraph
from driftgate.languages import PYTHON_SUFFIXES
from driftgate.languages.config_files import parse_object
from driftgate.languages.script.packages import Package
from driftgate.languages.script.specifiers import split_package
from driftgate.languages.target import Targets
from driftgate.study.generate.language import Habits, Language, Spelling
from driftgate.study.generate.modules import Module
from driftgate.trees.paths import and_above, folder_of, name_of
from driftgate.trees.tree import Tree

# The keys of tsconfig's `paths` and package.json's `imports`, and the names of workspace packages.
_ALIAS = re.compile(
    r'"([^"\n]*)\*"\s*:|"([^"\n*]+)"\s*:\s*\[\s*"[^"\n]*/|^\s{0,4}"name"\s*:\s*"([^"\n]+)"', re.M
)


class Specifiers:
    def __init__(self, tree: Tree, graph: ImportGraph) -> None:
        self._tree = tree
        self._graph = graph
        self._spelled: dict[tuple[str, str, str, Spelling], str | None] = {}

    def spell(self, host: Module, target: Module, spelling: Spelling) -> str | None:
        """None if the repository offers no such spelling."""
        if target.is_new:
            beside = self.spell(host, target.neighbour, spelling) or ""
            before, stem, after = beside.rpartition(target.neighbour.stem)
            return before + target.stem + after if stem else None
        host = host.neighbour
        key = (host.folder, host.suffix, target.path, spelling)
        if key not in self._spelled:
            habits = self._habits
            if host.suffix in (".mjs", ".mts") or any(each.specifier.endswith("js") for each in host.imports):
                habits = habits._replace(writes_suffixes=True)
            guesses = host.language.guess_specifiers(host.folder, target.path, spelling, habits)
            reaching = (each for each in guesses if self._reaches(host, each, target))
            self._spelled[key] = next(reaching, None)
        return self._spelled[key]

    def resolve(self, importer: str, language: Language, specifier: str) -> Targets:
        """Where the engine says that an import leads. Nowhere, if that cannot be told."""
        try:
            is_read = self._graph.sources([importer])
            return self._graph.resolve(importer, language.as_import(specifier)) if is_read else ()
        except SourceError:
            return ()

    @property
    def has_aliases(self) -> bool:
        return (
            len(self._aliases) > 1
            or any('"baseUrl"' in text for text in self._settings)
            or any(prefix or key for prefix, key, _ in self._aliases)
        )

    def _reaches(self, host: Module, specifier: str, target: Module) -> bool:
        if re.search(r"""['"`\\$\n]""", specifier) or self._is_withheld(host, specifier):
            return False
        found = self.resolve(host.path, host.language, specifier)
        return any(each.kind == "module" and each.name == target.path for each in found)

    def _is_withheld(self, host: Module, specifier: str) -> bool:
        """The engine follows any path into a package. Node and the compiler follow only its `exports`."""
        name, subpath = split_package(specifier)
        package = self._packages.get(name)
        if package is None or host.path.endswith(PYTHON_SUFFIXES):
            return False
        if package.has_exports:
            return not any(package.exported(subpath, None))
        return package.folder in and_above(host.folder)  # Without them, it cannot import itself.

    @cached_property
    def _packages(self) -> dict[str, Package]:
        packages = {}
        for path in sorted(path for path in self._tree.paths() if name_of(path) == "package.json"):
            with suppress(SourceError):
                package = Package(folder_of(path), parse_object(self._tree.read(path), path))
                packages[package.name] = package
        return {name: package for name, package in packages.items() if name}

    @cached_property
    def _habits(self) -> Habits:
        prefixes = [prefix for prefix, _, _ in self._aliases if prefix and prefix[0] != "."]
        return Habits(
            [key or package for _, key, package in self._aliases if key or package],
            # The empty prefix comes last, for `baseUrl`.
            [*prefixes, *(f"{package}/" for _, _, package in self._aliases if package), ""],
            any(re.search(r'"node(?:16|18|20|next)"', text, re.IGNORECASE) for text in self._settings),
        )

    @cached_property
    def _settings(self) -> list[str]:
        names = re.compile(r"(?:.*/)?(?:[tj]sconfig[^/]*|package)\.json")
        paths = sorted(filter(names.fullmatch, self._tree.paths()))
        return [self._tree.read(path).decode(errors="replace") for path in paths]

    @cached_property
    def _aliases(self) -> list[tuple[str, str, str]]:
        return list(dict.fromkeys(found for text in self._settings for found in _ALIAS.findall(text)))
