"""Reads a dependency-cruiser configuration with all that it extends."""

import posixpath
import re
from typing import Any

from driftgate.compat.peers.conversion import Inexact, Table, table, tables, texts
from driftgate.compat.peers.node import Evaluation, known
from driftgate.compat.peers.node.modules import load, load_own
from driftgate.compat.peers.project import Project, prefix_of
from driftgate.languages.config_files import table as table_at
from driftgate.trees.globs import fixed_start
from driftgate.trees.paths import folder_of, name_of

_DEEPEST = 20
_PRESET = re.compile(r"dependency-cruiser/configs/recommended(-strict|-warn-only)?(?:\.c?js)?")
_COMMAND = re.compile(
    r"(?:^|[&|;/]\s*|\b(?:npx|exec|yarn|pnpm|bunx)\s+)(?:depcruise|dependency-cruiser?)(?:\.m?js)?\s([^&|;>]*)"
)
_TAKES_NO_PATH = re.compile(
    r"(?:-[TfxXPFRHSpM]|--(?:output-\w+|exclude|include-only|focus|reaches|prefix))\s+\S+"
)


def read_config(project: Project, file: str, notes: list[str]) -> Table:
    """`forbidden`, `required`, `allowed`, `allowedSeverity` and `options`."""
    return _with_bases(project, load_own(project, file), notes, _DEEPEST)


def _with_bases(project: Project, loaded: Evaluation, notes: list[str], depth: int) -> Table:
    if not isinstance(loaded.value, dict):
        known(loaded.value)
        raise Inexact("it does not hold a table of rules")
    config: Table = loaded.value
    if not depth:
        raise Inexact("it extends itself")
    for name in known(texts(config, "extends")):
        base = load(project, name, loaded.file)
        preset = _PRESET.fullmatch(name)
        if base.file:
            config = _merged(config, _with_bases(project, base, notes, depth - 1))
        elif preset:
            notes.append(f"{name} is not installed, so its rules are taken as in dependency-cruiser 18")
            config = _merged(config, _recommended({"-strict": "error", "-warn-only": "warn"}.get(preset[1])))
        else:
            raise Inexact(f"it extends {name}, which is not installed")
    return config


def _merged(own: Table, base: Table) -> Table:
    """A rule of the same name keeps the base's keys where it has none of its own."""
    merged = {**base, **own, "options": table(base, "options") | table(own, "options")}
    merged["allowed"] = tables(own, "allowed") + tables(base, "allowed")
    for key in ("forbidden", "required"):
        inherited = {str(rule["name"]): rule for rule in tables(base, key) if rule.get("name")}
        rules = [inherited.pop(str(rule.get("name")), {}) | rule for rule in tables(own, key)]
        merged[key] = [
            *rules,
            *inherited.values(),
            *(rule for rule in tables(base, key) if not rule.get("name")),
        ]
    return merged


def _recommended(severity: str | None) -> Table:
    spared = [
        r"(^|/)\.[^/]+\.([cm]?js|ts|json)$",
        r"\.d\.[cm]?ts$",
        r"(^|/)(tsconfig\.json|(babel|webpack)\.config\.([cm]?js|ts|json))$",
    ]
    old_core = "^(_linklist|_stream_wrap|constants|domain|punycode|sys)$"
    conditions: dict[str, tuple[str, Table, Table]] = {
        "no-orphans": ("warn", {"orphan": True, "pathNot": spared}, {}),
        "no-circular": ("error", {}, {"circular": True}),
        "no-deprecated-core": ("error", {}, {"dependencyTypes": ["core"], "path": old_core}),
        "no-duplicate-dep-types": ("warn", {}, {"moreThanOneDependencyType": True}),
        "no-non-package-json": ("error", {}, {"dependencyTypes": ["npm-no-pkg", "npm-unknown"]}),
        "not-to-deprecated": ("warn", {}, {"dependencyTypes": ["deprecated"]}),
        "not-to-unresolvable": ("error", {}, {"couldNotResolve": True}),
    }
    rules = [
        {"name": name, "severity": severity or usual, "from": start, "to": end}
        for name, (usual, start, end) in conditions.items()
    ]
    return {"forbidden": rules}


def manifest_of(project: Project, file: str) -> Any:
    """The package.json beside a configuration, or nothing."""
    path = f"{prefix_of(file)}package.json"
    return project.json(path) if path in project.paths else {}


def cruised_paths(project: Project, file: str) -> list[str]:
    """The files and folders that package.json's scripts give the tool. Empty for all, or if unknown."""
    prefix, found = prefix_of(file), []
    scripts = [str(each) for each in table_at(manifest_of(project, file), "scripts").values()]
    for arguments in (each for script in scripts if "cd " not in script for each in _COMMAND.findall(script)):
        configs = re.findall(r"(?:-c|--config|--validate)[ =]([^-\s]\S*)", arguments)
        if "--no-config" in arguments or any(each.removeprefix("./") != name_of(file) for each in configs):
            continue
        for word in _TAKES_NO_PATH.sub("", arguments).replace("'", "").replace('"', "").split():
            path = posixpath.normpath(folder_of(fixed_start(word)) if "*" in word else word)
            if path == ".":
                return []
            if prefix + path in project.folders or (prefix + path in project.paths and word not in configs):
                found.append(path)
    return list(dict.fromkeys(found))
