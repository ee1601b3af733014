"""eslint-plugin-import's no-restricted-paths and no-cycle."""

import os
from collections.abc import Iterator
from typing import Any

from driftgate.compat.peers.conversion import Inexact, Table, refuse_others, tables, text, texts
from driftgate.compat.peers.eslint.configs import local_path
from driftgate.compat.peers.eslint.usage import Converter, Usage, first_table, whole
from driftgate.compat.peers.paths.patterns import ANY
from driftgate.compat.peers.paths.sets import Paths
from driftgate.compat.peers.paths.wildcards import glob_paths, is_glob
from driftgate.compat.peers.project import Project
from driftgate.trees.globs import fixed_start
from driftgate.trees.paths import and_above


def _zones(options: list[Any]) -> Iterator[tuple[str, Any]]:
    config = first_table(options)
    for number, zone in enumerate(tables(config, "zones"), 1):
        yield f"zone {number}", {**zone, "basePath": config.get("basePath")}


def _zone(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    project, zone = usage.project, usage.options
    refuse_others(zone, ("target", "from", "except", "message", "basePath"))
    start = _working_folder(usage)
    base = local_path(project, start, text(zone, "basePath", "."))
    base += "/" * bool(base)
    importers = Paths.union(_paths(project, base, each) for each in texts(zone, "target"))
    forbidden, packages, spared = Paths(), [], []
    for source in texts(zone, "from"):
        path = local_path(project, base, source)
        if "node_modules" in path.split("/"):
            package = path.partition("node_modules")[2].strip("/").removesuffix("/**").removesuffix("**")
            packages.append(
                f"{package}/*" if package.startswith("@") and "/" not in package else package or "*"
            )
            spared += [f"{package}/{each.removeprefix('./')}".lstrip("/") for each in texts(zone, "except")]
            gaps.append("a folder of node_modules is taken as the name of a package, Node's own included")
        elif is_glob(source):
            # Such exceptions are matched against absolute paths, so only two forms can match.
            absolute = [each for each in texts(zone, "except") if each.startswith(("/", "**/"))]
            forbidden |= glob_paths(path) - Paths.union(_paths(project, "", each) for each in absolute)
        else:
            spared_files = Paths.union(
                _paths(project, f"{path}/".lstrip("/"), each) for each in texts(zone, "except")
            )
            forbidden |= _paths(project, base, source) - spared_files
    if not importers & usage.files:
        raise Inexact("ESLint lints none of its `target`")
    if forbidden or packages:
        yield {
            "id": "no-restricted-paths",
            "why": text(zone, "message", ""),
            "in": (usage.files & importers).globs(),
            "forbid_imports": forbidden.globs(),
            "forbid_packages": packages,
            "allow_packages": spared,
        }


def _working_folder(usage: Usage) -> str:
    """Paths start where ESLint is run: the nearest folder at or above the configuration with the target."""
    project = usage.project
    relative = [each for each in texts(usage.options, "target") if not os.path.isabs(each)]
    tops = {
        os.path.normpath(fixed_start(each) + "_").split("/")[0].removesuffix("_") for each in relative
    } - {"", ".."}
    for folder in and_above(usage.prefix.rstrip("/")):
        prefix = f"{folder}/" if folder else ""
        if any(prefix + top in project.folders for top in tops):
            return prefix
    return usage.prefix


def _paths(project: Project, base: str, written: str) -> Paths:
    """A glob's matches, or a file, or all that is in a folder."""
    path = local_path(project, base, written)
    if is_glob(written):
        return glob_paths(path)
    is_file = path in project.paths or (path not in project.folders and bool(os.path.splitext(path)[1]))
    return Paths.of(path if is_file else f"{path}/{ANY}".lstrip("/"))


def _cycles(usage: Usage, gaps: list[str]) -> Iterator[Table]:
    options = usage.options
    dynamic = "allowUnsafeDynamicCyclicDependency"
    refuse_others(options, ("maxDepth", "ignoreExternal", "commonjs", "esmodule", "disableScc", dynamic))
    if isinstance(options.get("maxDepth"), int | float):
        raise Inexact("`forbid_cycles` has no limit on a cycle's length")
    if options.get("commonjs"):
        gaps.append("`require` counts all the way round a cycle, not only as its first import")
    kinds = [
        "type-only",
        *["require"] * (not options.get("commonjs")),
        *["dynamic"] * bool(options.get(dynamic)),
    ]
    yield {
        "id": "no-cycle",
        "in": usage.files.globs(),
        "forbid_cycles": True,
        "ignore_kinds": kinds,
        "allow_edges": [{"from": "<itself:**>", "to": "<itself>"}],
    }


RESTRICTED_PATHS = Converter(_zones, _zone, is_relative=True)
NO_CYCLE = Converter(whole, _cycles)
