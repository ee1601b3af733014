"""The modules of a tach project, from tach.toml and the tach.domain.toml files below it."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from driftgate.compat.peers.conversion import Inexact, Table, listed, table, tables, text, texts
from driftgate.compat.peers.paths.patterns import ANY
from driftgate.compat.peers.paths.sets import Entry, Paths
from driftgate.compat.peers.paths.wildcards import glob_paths, is_glob
from driftgate.compat.peers.project import Project, prefix_of
from driftgate.compat.peers.python_modules import is_within, module_names, module_paths, stem_of
from driftgate.rules.js_regex import JsRegex
from driftgate.trees.paths import and_above, child

ROOT = "<root>"
_DEFAULT_EXCLUDES = ["**/tests", "**/docs", "**/venv"]
_NO_SOURCES = ("__pycache__", "egg-info")
_MANIFESTS = ("pyproject.toml", "setup.py", "requirements.txt")


@dataclass(frozen=True)
class Module:
    name: str
    """Dotted. With wildcards it stands for every such module that nothing sets apart, now or later."""
    settings: Table
    file: str
    root: str = ""
    glob: str = ""
    """The name with wildcards under which it was declared, if any."""


@dataclass(frozen=True)
class Interface:
    settings: Table
    file: str

    def is_of(self, name: str) -> bool:
        """Whether a module adopts this interface."""
        patterns = texts(self.settings, "from") or [".*"]
        return any(JsRegex(f"^{pattern}$").search(name) for pattern in patterns)


def dependencies(settings: Table, key: str, *, deprecated: bool | None = None) -> list[str]:
    """The names in a list whose entries may be tables; with `deprecated`, only those marked so or not."""
    entries = [each if isinstance(each, dict) else {"path": each} for each in listed(settings.get(key))]
    return [text(each, "path") for each in entries if deprecated in (None, bool(each.get("deprecated")))]


@lru_cache(maxsize=65536)
def fits(pattern: str, name: str) -> bool:
    """Whether a name in a list of dependencies, perhaps a glob, stands for a module."""
    if not is_glob(pattern):
        return name == (ROOT if pattern == "." else pattern)
    glob = pattern.replace(".", "/")
    return name.replace("*", "?").replace(".", "/") in glob_paths(glob, glob.removesuffix("/**"))


class Modules:
    """A file belongs to the module with the longest name that holds it."""

    def __init__(self, project: Project, file: str, config: Table) -> None:
        self.project, self._file, self._prefix = project, file, prefix_of(file)
        excludes = texts(config, "exclude") if "exclude" in config else _DEFAULT_EXCLUDES
        globs = [each.strip("/") for each in excludes if not each.rstrip("/").endswith(_NO_SOURCES)]
        excluded = glob_paths(
            *(f"{each}/**" for each in globs), *(each for each in globs if each.endswith((".py", "*")))
        )
        self.excluded = excluded.under(self._prefix)
        self.roots = [root for each in texts(config, "source_roots") or ["."] for root in self._roots(each)]
        self.sources = Paths.of(*(root + ANY for root in self.roots))
        self.names = {name: root for root in reversed(self.roots) for name in module_names(project, root)}
        configs = [(file, config), *self._domains()]
        self.interfaces = [
            Interface(each, path) for path, own in configs for each in tables(own, "interfaces")
        ]
        declared = [module for path, own in configs for module in _declared(path, own)]
        self.missing = [each for each in declared if each.name != ROOT and not self._members(each.name)]
        self.all = self._resolved([each for each in declared if each not in self.missing])
        self._extents = {(each.root, each.name): self.extent(each) for each in self.all}
        self.packages = {each.root: self._package(each.root) for each in self.all}
        """Each source root's manifest folder. tach does not check imports between two of them."""

    def _roots(self, written: str) -> list[str]:
        path = posixpath.normpath(self._prefix + written)
        if not is_glob(written):
            return ["" if path == "." else f"{path}/"]
        wanted = glob_paths(path)
        return sorted(f"{folder}/" for folder in self.project.folders if folder in wanted)

    def _domains(self) -> Iterator[tuple[str, Table]]:
        for path in self.project.named("tach.domain.toml"):
            roots = [root for root in self.roots if path.startswith(root)]
            if roots and path not in self.excluded:
                home = prefix_of(path)[len(max(roots, key=len)) : -1].replace("/", ".")
                yield path, _absolute(self.project.toml(path), home)

    def _members(self, name: str) -> list[str]:
        if not is_glob(name):
            return [name] if name in self.names else []
        return [each for each in self.names if fits(name, each) and not self._is_excluded(each)]

    def _is_excluded(self, name: str) -> bool:
        stem = self.names[name] + name.replace(".", "/")
        return (f"{stem}/__init__.py" if stem in self.project.folders else f"{stem}.py") in self.excluded

    def _resolved(self, declared: list[Module]) -> list[Module]:
        """Outer modules come first. The members of a glob are listed only where they differ from the rest."""
        lists = ("depends_on", "cannot_depend_on", "visibility")
        mentioned = {name for each in declared for key in lists for name in dependencies(each.settings, key)}
        mentioned |= {name for each in self.interfaces for name in texts(each.settings, "visibility")}
        by_name: dict[tuple[str, str], Module] = {}
        for module in sorted(declared, key=lambda each: not is_glob(each.name)):
            members = self._members(module.name)
            is_simple = all(
                part == "*" or not is_glob(part) for part in module.name.removesuffix(".**").split(".")
            )
            if "*" in module.name and is_simple:
                for root in dict.fromkeys(self.names[each] for each in members):
                    by_name[root, module.name] = replace(module, root=root)
                earlier = {name for _, name in by_name}
                members = [
                    name
                    for name in members
                    if name in earlier
                    or f"{name}.**" == module.name
                    or any(each.is_of(name) for each in self.interfaces)
                    or any(fits(each, name) != fits(each, module.name) for each in mentioned)
                    or ("**" in module.name and any(is_within(name, each.name) for each in declared))
                ]
            by_name |= {
                (self.names[name], name): replace(module, name=name, root=self.names[name])
                for name in members
            }
        root_module = [each for each in declared if each.name == ROOT]
        ordered = sorted(by_name.values(), key=lambda each: (each.name.count("."), "*" not in each.name))
        return (root_module[-1:] or [Module(ROOT, {"depends_on": []}, self._file)]) + ordered

    def extent(self, module: Module, *, captured: bool = False) -> Paths:
        """The files that a module holds, those of the modules within it included."""
        if module.name == ROOT:
            return self.sources
        return module_paths(self.project, stem_of(module.root, module.name, captured=captured))

    def files(self, is_wanted: Callable[[Module], bool]) -> Paths:
        """The files of some of the modules."""
        entries: list[Entry] = []
        for module in self.all:
            extent = self._extents[module.root, module.name]
            if all(is_in for is_in, _ in extent.entries):
                entries += [(is_wanted(module), pattern) for _, pattern in extent.entries]
            else:
                outer = Paths(tuple(entries))
                entries = list((outer | extent if is_wanted(module) else outer - extent).entries)
        return Paths.ordered(entries)

    def others_within(self, glob: Module) -> Paths | None:
        """The files that other modules take from a glob's members, if they are whole files and folders."""
        later = [each for each in self.all[self.all.index(glob) + 1 :] if each.glob != glob.glob]
        inner = [each for each in later if self.extent(each) & self.extent(glob)]
        names = {each.name for each in inner}
        if any(
            "*" in each.name and not any(is_within(each.name, name) for name in names - {each.name})
            for each in inner
        ):
            return None
        return Paths.union(self.extent(each) for each in inner if "*" not in each.name)

    def _package(self, root: str) -> str:
        for folder in and_above(root.rstrip("/")):
            if any(child(folder, name) in self.project.paths for name in _MANIFESTS):
                return folder
        return ""


def _declared(file: str, config: Table) -> Iterator[Module]:
    for settings in tables(config, "modules"):
        names = texts(settings, "paths") or texts(settings, "path")
        if not names:
            raise Inexact(f"a module in {file} has no `path`")
        yield from (
            Module(ROOT if name == "." else name, settings, file, glob=name * is_glob(name)) for name in names
        )


def _absolute(domain: Table, home: str) -> Table:
    """A domain's configuration, with its names spelled out as tach.toml would have them."""

    def full(name: str) -> str:
        return name[2:] if name.startswith("//") else home if name == "<domain_root>" else f"{home}.{name}"

    def resolved(settings: Table) -> Table:
        named: Table = {
            key: list(map(full, texts(settings, key)))
            for key in ("path", "paths", "from", "visibility")
            if key in settings
        }
        for key in settings.keys() & {"depends_on", "cannot_depend_on"}:
            stale = dependencies(settings, key, deprecated=True)
            named[key] = [
                {"path": full(each), "deprecated": each in stale} for each in dependencies(settings, key)
            ]
        return settings | named

    own = [{**table(domain, "root"), "path": "<domain_root>"}] if "root" in domain else []
    return {
        "modules": list(map(resolved, own + tables(domain, "modules"))),
        "interfaces": [resolved({"from": ".*", **each}) for each in tables(domain, "interfaces")],
    }
