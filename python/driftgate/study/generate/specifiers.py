"""Spells the way from one module to another. The engine's resolver confirms each guess."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Literal

from driftgate.errors import SourceError
from driftgate.graph.import_graph import ImportGraph
from driftgate.languages import Import
from driftgate.study.generate.modules import Module
from driftgate.study.generate.python import PYTHON
from driftgate.trees.tree import Tree

Spelling = Literal["usual", "alias", "relative", "detour"]
"""Scripts are usually relative, and may use an alias or a detour. Python is usually absolute."""

_COMPILED = {".ts": ".js", ".tsx": ".js", ".mts": ".mjs", ".cts": ".cjs"}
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
            guess = _python_guesses if host.language is PYTHON else self._script_guesses
            reaching = (each for each in guess(host, target, spelling) if self._reaches(host, each, target))
            self._spelled[key] = next(reaching, None)
        return self._spelled[key]

    @property
    def has_aliases(self) -> bool:
        return (
            len(self._aliases) > 1
            or any('"baseUrl"' in text for text in self._settings)
            or any(prefix or key for prefix, key, _ in self._aliases)
        )

    def _reaches(self, host: Module, specifier: str, target: Module) -> bool:
        if re.search(r"""['"`\\$\n]""", specifier):
            return False
        statement = Import(specifier, 1, "from", names=("*",)) if host.language is PYTHON else None
        try:
            found = self._graph.resolve(host.path, statement or Import(specifier, 1, "import"))
        except SourceError:
            return False
        return any(each.kind == "module" and each.name == target.path for each in found)

    def _script_guesses(self, host: Module, target: Module, spelling: Spelling) -> Iterator[str]:
        bare = target.path.removesuffix(target.suffix)
        paths = [bare + _COMPILED.get(target.suffix, target.suffix), bare]
        if not any(each.specifier.endswith("js") for each in host.imports) and not self._writes_suffixes:
            paths.reverse()
            if target.is_index and target.folder:
                paths.insert(0, target.folder)
        for path in paths:
            if spelling == "alias":
                yield from self._whole_aliases
                steps = path.split("/")
                tails = ["/".join(steps[start:]) for start in range(len(steps))]
                yield from (prefix + tail for prefix in self._alias_prefixes for tail in tails)
            elif spelling == "detour" and host.folder:
                yield f"../{posixpath.basename(host.folder)}/{_relative(host.folder, path)}".replace(
                    "/./", "/"
                )
            else:
                yield _relative(host.folder, path)

    @cached_property
    def _writes_suffixes(self) -> bool:
        return any(re.search(r'"node(?:16|18|20|next)"', text, re.IGNORECASE) for text in self._settings)

    @cached_property
    def _settings(self) -> list[str]:
        names = re.compile(r"(?:.*/)?(?:[tj]sconfig[^/]*|package)\.json")
        paths = sorted(filter(names.fullmatch, self._tree.paths()))
        return [self._tree.read(path).decode(errors="replace") for path in paths]

    @cached_property
    def _aliases(self) -> list[tuple[str, str, str]]:
        return list(dict.fromkeys(found for text in self._settings for found in _ALIAS.findall(text)))

    @cached_property
    def _whole_aliases(self) -> list[str]:
        return [key or package for _, key, package in self._aliases if key or package]

    @cached_property
    def _alias_prefixes(self) -> list[str]:
        """The empty one comes last, for `baseUrl`."""
        keys = [prefix for prefix, _, _ in self._aliases if prefix and prefix[0] != "."]
        return [*keys, *(f"{package}/" for _, _, package in self._aliases if package), ""]


def _relative(folder: str, path: str) -> str:
    # Both are made absolute, so that the current folder plays no part.
    relative = posixpath.relpath(f"/{path}", f"/{folder}")
    return relative if relative == "." or relative.split("/")[0] == ".." else f"./{relative}"


def _python_guesses(host: Module, target: Module, spelling: Spelling) -> Iterator[str]:
    path = target.folder if target.is_index else target.path.removesuffix(".py")
    if spelling == "relative":
        steps = [step for step in _relative(host.folder, path).split("/") if step != "."]
        names = [step for step in steps if step != ".."]
        up = len(steps) - len(names)
        if up < len(host.folder.split("/")) and all(map(str.isidentifier, names)):
            yield "." * (up + 1) + ".".join(names)
        return
    steps = path.split("/")
    for start in range(steps[0] == "src", len(steps)):
        if all(map(str.isidentifier, steps[start:])):
            yield ".".join(steps[start:])
    yield ".".join(steps)
