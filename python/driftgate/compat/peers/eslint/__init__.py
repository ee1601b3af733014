"""Converts the rules about architecture among ESLint's, Nx's included."""

import json
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from driftgate.compat.peers.conversion import Inexact, PeerRule, Table, attempt, listed
from driftgate.compat.peers.eslint import boundaries, check_file, import_plugin, nx
from driftgate.compat.peers.eslint.configs import Block, Configs, config_files
from driftgate.compat.peers.eslint.restricted_imports import RESTRICTED_IMPORTS
from driftgate.compat.peers.eslint.usage import Converter, Usage
from driftgate.compat.peers.node import known
from driftgate.compat.peers.paths.sets import Paths
from driftgate.compat.peers.paths.spelling import folded
from driftgate.compat.peers.project import Project, prefix_of
from driftgate.errors import InputError

RULES: dict[str, Converter] = {
    "no-restricted-imports": RESTRICTED_IMPORTS,
    "@typescript-eslint/no-restricted-imports": RESTRICTED_IMPORTS,
    "import/no-restricted-paths": import_plugin.RESTRICTED_PATHS,
    "import-x/no-restricted-paths": import_plugin.RESTRICTED_PATHS,
    "import/no-cycle": import_plugin.NO_CYCLE,
    "import-x/no-cycle": import_plugin.NO_CYCLE,
    "@nx/enforce-module-boundaries": nx.MODULE_BOUNDARIES,
    "@nrwl/nx/enforce-module-boundaries": nx.MODULE_BOUNDARIES,
    "check-file/filename-naming-convention": check_file.FILE_NAMES,
    "check-file/folder-naming-convention": check_file.FOLDER_NAMES,
    **boundaries.RULES,
}
_WANTED = f"^(?:{'|'.join(RULES)})$"
_LEVELS = {"0": "", "off": "", "1": "warn", "warn": "warn", "2": "block", "error": "block"}
_MOST_NAMED = 4


class _Key(NamedTuple):
    """What makes uses of a rule, in whichever configuration, the same."""

    rule: str
    level: str
    options: str
    settings: str
    prefix: str


class _Use(NamedTuple):
    name: str
    files: list[Paths]
    configs: list[str]


def find(project: Project) -> list[str]:
    """The outermost configuration stands for them all, since those of a monorepo share their rules."""
    return list(config_files(project).values())[:1]


def convert(project: Project, _: str) -> Iterator[PeerRule]:
    """One result for each zone, pattern or other part of a rule that is on."""
    configs = Configs(project, _WANTED)
    uses: dict[_Key, _Use] = {}
    unknown: dict[str, None] = {}
    for file in configs.by_prefix.values():
        try:
            linted, blocks = configs.read(file)
        except InputError as error:
            yield PeerRule(file, "all rules", gaps=(str(error),))
            continue
        unknown |= dict.fromkeys(configs.unknown)
        for package in dict.fromkeys(configs.swallowed_by):
            yield PeerRule(file, f"the rules given to {package}", gaps=("it is not installed",))
        for rule in RULES:
            try:
                for key, name, files in list(_uses(rule, linted, blocks, prefix_of(file))):
                    use = uses.setdefault(key, _Use(name, [], []))
                    use.files.append(files)
                    use.configs.append(_origin(project, rule, blocks) or file)
            except InputError as error:
                yield PeerRule(file, rule, gaps=(str(error),))
    for key, use in uses.items():
        yield attempt(
            _named(use.configs), f"{key.rule} {use.name}".strip(), partial(_convert, project, key, use)
        )
    if any(RULES[key.rule] is nx.MODULE_BOUNDARIES for key in uses):
        yield PeerRule(
            "Nx", "", gaps=("the rules list today's projects, so a new project must be added to them",)
        )
    if unknown:
        note = f"presets that are not installed were taken to hold no such rules: {_abridged(list(unknown))}"
        yield PeerRule("ESLint", "", gaps=(note,))


def _origin(project: Project, rule: str, blocks: list[Block]) -> str | None:
    """The one file of the project that mentions a rule, if only one does."""
    paths = {os.path.relpath(block.place, project.location) for block in blocks if rule in block.rules}
    return paths.pop() if len(paths) == 1 and paths <= project.paths else None


def _named(configs: list[str]) -> str:
    return _abridged(folded(list(dict.fromkeys(configs))), 1)


def _abridged(names: list[str], most: int = _MOST_NAMED) -> str:
    return ", ".join(names[:most]) + (f" and {len(names) - most} more" if names[most:] else "")


def _convert(project: Project, key: _Key, use: _Use, gaps: list[str]) -> Iterator[Table]:
    # Each set lies in its configuration's folder, and outer folders come first.
    files = Paths.ordered(entry for each in use.files for entry in each.entries)
    usage = Usage(project, files, key.prefix, known(json.loads(key.options)), known(json.loads(key.settings)))
    for table in RULES[key.rule].convert(usage, gaps):
        reads_imports = table.keys().isdisjoint(("forbid_files", "require_name"))
        kinds = [*table.get("ignore_kinds", ()), "mention", "import-type"] if reads_imports else []
        yield {"level": key.level, **table, "ignore_kinds": kinds}


def _uses(rule: str, linted: Paths, blocks: list[Block], prefix: str) -> Iterator[tuple[_Key, str, Paths]]:
    """A later block replaces a rule's level, and its options if it has any."""
    setting = [(block.files, listed(block.rules[rule])) for block in blocks if rule in block.rules]
    levels = [(files, _level(value)) for files, value in setting]
    if not any(level for _, level in levels):
        return
    converter = RULES[rule]
    mentions = sorted(
        (each for each in blocks if rule in each.rules), key=lambda each: len(listed(each.rules[rule])) > 1
    )
    homes = [each.prefix for each in mentions if each.prefix is not None]
    prefix = homes[-1] if homes else prefix
    parts = [
        (files, {_frozen(part): name for name, part in converter.parts(value[1:])})
        for files, value in setting
        if value[1:]
    ]
    parts.insert(0, (linted, {_frozen(part): name for name, part in converter.parts([])}))
    names = {options: name for _, own in parts for options, name in own.items()}
    settings = _settings(blocks if rule in boundaries.RULES else [], linted)
    for level in ("block", "warn"):
        leveled = _where(levels, level.__eq__)
        for options, name in names.items() if leveled else ():
            configured = _where(parts, lambda own: options in own) & leveled  # noqa: B023
            for values, files in settings.items():
                both = configured & files
                if both:
                    yield _Key(rule, level, options, values, prefix * converter.is_relative), name, both


def _level(value: list[Any]) -> str:
    level = str(known(value[0])).lower() if value else ""
    if level not in _LEVELS:
        raise Inexact("its level must be off, warn or error")
    return _LEVELS[level]


def _frozen(value: Any) -> str:
    try:
        return json.dumps(value, default=str)
    except (TypeError, ValueError):
        raise Inexact("its options are not plain data") from None


def _where(values: list[tuple[Paths, Any]], test: Callable[[Any], bool]) -> Paths:
    """The files whose last value passes a test."""
    found = Paths()
    for files, value in values:
        found = found | files if test(value) else found - files
    return found


def _settings(blocks: list[Block], linted: Paths) -> dict[str, Paths]:
    """The linted files, by the settings of the boundaries plugin that they end with."""
    found = {"{}": linted}
    for block in blocks:
        own = {key: value for key, value in block.settings.items() if str(key).startswith("boundaries/")}
        updated: dict[str, Paths] = {}
        for old, files in found.items() if own else ():
            for values, part in (
                (old, files - block.files),
                (_frozen(json.loads(old) | own), files & block.files),
            ):
                updated[values] = updated.get(values, Paths()) | part
        found = {values: files for values, files in (updated or found).items() if files}
    return found
