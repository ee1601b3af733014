"""The projects of an Nx workspace, as far as its files declare them."""

import posixpath
import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from driftgate.compat.peers.conversion import Inexact, Table, table, text, texts
from driftgate.compat.peers.paths.patterns import ANY
from driftgate.compat.peers.paths.sets import Paths
from driftgate.compat.peers.paths.wildcards import ordered_paths
from driftgate.compat.peers.project import Project, prefix_of
from driftgate.languages.config_files import table as table_at
from driftgate.rules.js_regex import JsRegex


class NxProject(NamedTuple):
    prefix: str
    tags: list[str]
    kind: str
    """app, e2e or lib. An app that exposes modules to others counts as a lib."""
    targets: list[str]
    entry_points: list[str]
    """Patterns for its secondary entry points, each a file or an Angular folder, the outer ones first."""
    has_implicit_dependencies: bool

    def has_tag(self, wanted: str) -> bool:
        """`wanted` may be `*`, a glob, or a regular expression between slashes."""
        if len(wanted) > 1 and wanted[0] == wanted[-1] == "/":
            return any(map(JsRegex(wanted[1:-1]).search, self.tags))
        if "*" in wanted:
            return wanted == "*" or any(map(JsRegex(wildcard_regex(wanted)).search, self.tags))
        return wanted in self.tags


def wildcard_regex(glob: str) -> str:
    """In Nx's globs a star is anything, and the rest is a regular expression."""
    return "^" + re.sub(r"\.\*|\*+", ".*", glob) + "$"


@cache
def read_workspace(project: Project) -> tuple[str, Table, list[NxProject]]:
    """The workspace's folder, its nx.json, and its projects with the outer ones first."""
    found = project.named("nx.json")
    if not found:
        raise Inexact("there is no nx.json here")
    root = prefix_of(found[0])
    manifest = project.json(f"{root}package.json") if f"{root}package.json" in project.paths else {}
    globs = (
        texts(table_at(manifest, "workspaces"), "packages")
        if table_at(manifest, "workspaces")
        else texts(manifest, "workspaces")
    )
    if f"{root}pnpm-workspace.yaml" in project.paths:
        globs += texts(project.yaml(f"{root}pnpm-workspace.yaml"), "packages")
    members = ordered_paths(f"{each.rstrip('/')}/package.json" for each in globs).under(root)
    prefixes = {
        prefix_of(path)
        for path in project.named("project.json", "package.json")
        if path.startswith(root) and (path.endswith("project.json") or path in members)
    }
    prefixes |= {root} if "nx" in manifest else set()
    return root, project.json(found[0]), [_project(project, prefix, members) for prefix in sorted(prefixes)]


def _project(project: Project, prefix: str, members: Paths) -> NxProject:
    def read(name: str) -> Table:
        return project.json(prefix + name) if prefix + name in project.paths else {}

    package, own = read("package.json"), read("project.json")
    settings = table(package, "nx") | own
    tags = texts(table(package, "nx"), "tags") + texts(own, "tags")
    targets = [*table(table(package, "nx"), "targets"), *table(own, "targets")]
    if f"{prefix}package.json" in members:
        tags += ["npm:private" if package.get("private") else "npm:public"]
        tags += [f"npm:{each}" for each in texts(package, "keywords")]
        targets += (
            texts(settings, "includedScripts") if "includedScripts" in settings else table(package, "scripts")
        )
    name = text(settings, "name", "") or text(package, "name", "") or prefix.rstrip("/")
    folders = [prefix_of(path) for path in project.named("ng-package.json") if path.startswith(prefix)]
    files = [posixpath.normpath(prefix + each) for each in _exported(package.get("exports"))]
    entry_points = [each + ANY for each in folders if each != prefix]
    entry_points += [each for each in dict.fromkeys(files) if each in project.paths]
    kind = _kind(project, prefix, name, text(settings, "projectType", ""), package)
    return NxProject(prefix, tags, kind, targets, entry_points, bool(settings.get("implicitDependencies")))


def _exported(exports: object, key: str = ".") -> Iterator[str]:
    """The files of a package's subpaths. Of several conditions, Nx takes one."""
    if isinstance(exports, str) and key != ".":
        yield exports
    elif isinstance(exports, dict):
        chosen = next(filter(None, map(exports.get, ("default", "import", "require", "node"))), None)
        for name, value in [(key, chosen)] if chosen else exports.items():
            yield from _exported(value, name)


def _kind(project: Project, prefix: str, name: str, declared: str, package: Table) -> str:
    federation = [f"{prefix}module-federation.config.{ending}" for ending in ("js", "ts")]
    if declared == "library" or any(project.mentions(path, "exposes") for path in federation):
        return "lib"
    if declared:
        return "e2e" if name == "e2e" or name.endswith("-e2e") else "app"
    if f"{prefix}tsconfig.lib.json" in project.paths:
        return "lib"
    has_no_entry = package and not any(package.get(key) for key in ("exports", "main", "module", "bin"))
    return "app" if f"{prefix}tsconfig.app.json" in project.paths or has_no_entry else "lib"
