"""Reads ESLint's configurations, flat and legacy, as ordered blocks that each apply to some files."""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from driftgate.compat.peers.conversion import Inexact, Table, listed, table, tables, text, texts
from driftgate.compat.peers.node import PROGRAM_ENDINGS, UNKNOWN, Evaluation, known
from driftgate.compat.peers.node.modules import load, load_own
from driftgate.compat.peers.paths.patterns import ANY, escaped
from driftgate.compat.peers.paths.sets import EVERYTHING, Paths
from driftgate.compat.peers.paths.wildcards import glob_paths, ignored_paths, ordered_paths
from driftgate.compat.peers.project import Project, is_sample, prefix_of
from driftgate.languages import SCRIPT_SUFFIXES
from driftgate.trees.paths import name_of

_FLAT = tuple(f"eslint.config{ending}" for ending in PROGRAM_ENDINGS)
_LEGACY = (
    *(f".eslintrc{ending}" for ending in (".js", ".cjs", ".yaml", ".yml", ".json", "")),
    "package.json",
)
_COMPONENTS = (".vue", ".svelte", ".astro")
_DEEPEST = 20
_MOST_BLOCKS = 2000


class Block(NamedTuple):
    files: Paths
    rules: Table
    settings: Table
    place: str = ""
    """The file on disk that spells it out."""
    prefix: str | None = None
    """The folder of the configuration that brought it in, if that may be an outer one."""


class Configs:
    """A file is linted by the configuration nearest to it."""

    def __init__(self, project: Project, rules: str) -> None:
        self._project, self._rules = project, rules
        self.by_prefix = config_files(project)
        self.unknown: list[str] = []
        """Presets that are not installed."""
        self.swallowed_by: list[str] = []
        self._count = 0
        used = [ending for ending in _COMPONENTS if any(path.endswith(ending) for path in project.paths)]
        self._scripts = Paths.of(*(ANY + ending for ending in (*SCRIPT_SUFFIXES, *used)))

    def read(self, file: str) -> tuple[Paths, list[Block]]:
        """The files that a configuration lints, and its blocks, of which the last one wins."""
        self._count, self.unknown, self.swallowed_by = 0, [], []
        prefix = prefix_of(file)
        ignored, blocks = self._flat(file) if name_of(file) in _FLAT else self._cascade(file)
        inner = [each + ANY for each in self.by_prefix if each.startswith(prefix) and each != prefix]
        return self._scripts.under(prefix) - ignored - Paths.of(*inner), blocks

    def _block(self, files: Paths, config: Table, place: str) -> list[Block]:
        self._count += 1
        if self._count > _MOST_BLOCKS:
            raise Inexact(f"it has more than {_MOST_BLOCKS:,} blocks")
        rules, settings = table(config, "rules"), table(config, "settings")
        self.unknown += [key.strip(UNKNOWN) for key in (*config, *rules) if str(key).startswith(UNKNOWN)]
        return [Block(files, rules, settings, place)] if rules or settings else []

    def _flat(self, file: str) -> tuple[Paths, list[Block]]:
        loaded = load_own(self._project, file, self._rules)
        self.swallowed_by = loaded.swallowed_by
        ignored, blocks = Paths(), []
        for config in listed(loaded.value):
            if not isinstance(config, dict):
                self.unknown += [config.strip(UNKNOWN)] if isinstance(config, str) else []
                continue
            base = self._folder(prefix_of(file), text(config, "basePath", "."))
            if config.get("onlyIgnores"):
                globs = [each for each in known(texts(config, "ignores")) if "node_modules" not in each]
                ignored = Paths.ordered([*ignored.entries, *_signed(globs, base)])
            elif "legacy" in config:
                legacy, lines = table(config, "legacy"), list[str]()
                blocks += self._legacy(
                    legacy, _flat_files(config).under(base), base, loaded.file, lines, _DEEPEST
                )
                ignored |= _ignored(lines)
            else:
                has_own = any(not key.startswith(UNKNOWN) for key in (*config["rules"], *config["settings"]))
                blocks += self._block(
                    _flat_files(config).under(base) if has_own else Paths(), config, loaded.file
                )
        return ignored, blocks

    def _folder(self, prefix: str, written: str) -> str:
        path = local_path(self._project, prefix, known(written))
        return f"{path}/" if path else ""

    def _cascade(self, file: str) -> tuple[Paths, list[Block]]:
        """A legacy configuration builds on those in the folders above it, up to one that says `root`."""
        chain = [
            each
            for prefix, each in self.by_prefix.items()
            if file.startswith(prefix) and name_of(each) in _LEGACY
        ]
        lines: list[str] = []
        blocks: list[Block] = []
        for each in reversed(chain):
            prefix, own_lines = prefix_of(each), list[str]()
            loaded = load_own(self._project, each, self._rules)
            config = loaded.value.get("eslintConfig") if name_of(each) == "package.json" else loaded.value
            own = self._legacy(config, EVERYTHING, prefix, loaded.file, own_lines, _DEEPEST)
            blocks, lines = [block._replace(prefix=prefix) for block in own] + blocks, own_lines + lines
            if any(block.settings.get("root") for block in own):
                break
        lists = [f"{prefix_of(each)}.eslintignore" for each in chain]
        for path in [each for each in lists if each in self._project.paths][-1:]:
            lines += [_rebased(line, prefix_of(path)) for line in self._project.text(path).split("\n")]
        return _ignored(lines), blocks

    def _legacy(
        self, config: object, files: Paths, prefix: str, place: str, lines: list[str], depth: int
    ) -> list[Block]:
        """What it extends, then itself, then its overrides. All of their globs start at `prefix`."""
        if not isinstance(config, dict):
            raise Inexact("a configuration must be a table")
        if not depth:
            raise Inexact("it extends itself")
        blocks = []
        for name in texts(config, "extends"):
            base = self._extended(name, place)
            if base.file and base.value is not None:
                blocks += self._legacy(base.value, files, prefix, base.file, lines, depth - 1)
            elif not name.startswith("eslint:"):
                self.unknown.append(name.removeprefix(UNKNOWN).partition(UNKNOWN)[0])
        lines += [_rebased(line, prefix) for line in known(texts(config, "ignorePatterns"))]
        blocks += [Block(Paths(), {}, {"root": True})] if config.get("root") else []
        blocks += self._block(files, config, place)
        for override in tables(config, "overrides"):
            inner = self._legacy(override, EVERYTHING, prefix, place, lines, depth - 1)
            inner = [block for block in inner if _is_relevant(block, self._rules)]
            if inner:
                chosen = _legacy_files(texts(override, "files")) - _legacy_files(
                    texts(override, "excludedFiles")
                )
                blocks += [
                    block._replace(files=block.files & files & chosen.under(prefix)) for block in inner
                ]
        return blocks

    def _extended(self, name: str, place: str) -> Evaluation:
        if name.startswith(("eslint:", UNKNOWN)):
            return Evaluation(None, "", [])
        if name.startswith((".", "/")):
            return load(self._project, name, place, self._rules)
        if not name.startswith("plugin:"):
            return load(self._project, _package(name, "eslint-config"), place, self._rules)
        plugin, _, preset = name.removeprefix("plugin:").rpartition("/")
        loaded = load(self._project, _package(plugin, "eslint-plugin"), place, self._rules)
        return loaded._replace(
            value=table(loaded.value, "configs").get(preset) if isinstance(loaded.value, dict) else None
        )


def _is_relevant(block: Block, rules: str) -> bool:
    return any(re.search(rules, str(key)) for key in block.rules) or any(
        str(key).startswith("boundaries/") for key in block.settings
    )


def config_files(project: Project) -> dict[str, str]:
    """The configuration of each folder that has one, outer folders first."""
    found: dict[str, str] = {}
    for path in project.named(*_FLAT, *_LEGACY):
        if not is_sample(path) and (
            name_of(path) != "package.json" or project.mentions(path, '"eslintConfig"')
        ):
            found.setdefault(prefix_of(path), path)
    # Where ESLint finds a flat configuration, in a folder or above it, it reads no legacy one.
    flat = tuple(prefix for prefix, path in found.items() if name_of(path) in _FLAT)
    return {prefix: path for prefix, path in found.items() if prefix in flat or not prefix.startswith(flat)}


def local_path(project: Project, prefix: str, written: str) -> str:
    """A path of a configuration, which a program may have made absolute, from the rule file's folder."""
    path = (
        os.path.relpath(written, project.location)
        if os.path.isabs(written)
        else posixpath.normpath(prefix + written)
    )
    if path.split("/")[0] == "..":
        raise Inexact("it names a path outside this folder")
    return "" if path == "." else path


def _ignored(lines: list[str]) -> Paths:
    return ignored_paths((line for line in lines if "node_modules" not in line), SCRIPT_SUFFIXES)


def _package(name: str, kind: str) -> str:
    """ESLint's short names in full."""
    scope, _, rest = name.partition("/") if name.startswith("@") else ("", "", name)
    full = rest if rest.startswith(kind) else f"{kind}-{rest}" if rest else kind
    return f"{scope}/{full}" if scope else full


def _signed(globs: list[str], base: str) -> Iterator[tuple[bool, str]]:
    for glob in globs:
        body = glob.removeprefix("!")
        yield from (
            (body == glob, each)
            for _, each in ordered_paths([body], with_contents=body == glob).under(base).entries
        )


def _flat_files(config: Table) -> Paths:
    def matched(glob: str) -> Paths:
        return EVERYTHING - glob_paths(glob[1:]) if glob.startswith("!") else glob_paths(glob)

    files = EVERYTHING if config.get("files") is None else Paths()
    for entry in known(listed(config.get("files"))):
        all_of = EVERYTHING
        for glob in texts({"files": entry}, "files"):
            all_of &= matched(glob)
        files |= all_of
    return files - ordered_paths(known(texts(config, "ignores")))


def _legacy_files(globs: list[str]) -> Paths:
    """A glob with no slash matches a file's name in any folder."""
    negated = [each[1:] for each in known(globs) if each.startswith("!") and not each.startswith("!(")]
    plain = glob_paths(*(each if "/" in each else f"**/{each}" for each in globs if each[1:] not in negated))
    return Paths.union([plain, *(EVERYTHING - _legacy_files([each]) for each in negated)])


def _rebased(line: str, prefix: str) -> str:
    """A line of an ignore file in the folder `prefix`, as it would be written at the top."""
    body = line.strip().removeprefix("!")
    if not body or line.startswith("#"):
        return ""
    anywhere = "" if "/" in body.rstrip("/") else "**/"
    return f"{'!' * line.startswith('!')}/{escaped(prefix)}{anywhere}{body.lstrip('/')}"
