"""Resolves TypeScript and JavaScript imports as the compiler does and, where it gives up, as bundlers do."""

from collections.abc import Iterable

from driftgate.languages import SCRIPT_SUFFIXES, Import
from driftgate.languages.files import Files, is_outside, join
from driftgate.languages.script.lookup import DECLARATIONS, Lookup, split_extension
from driftgate.languages.script.packages import Package, Packages
from driftgate.languages.script.projects import Projects
from driftgate.languages.script.specifiers import (
    builtin_name,
    has_scheme,
    is_absolute,
    is_package_name,
    is_relative,
    names_folder,
    split_package,
)
from driftgate.languages.script.workspaces import Workspaces, aliased_name
from driftgate.languages.target import Target, Targets
from driftgate.trees.paths import child, folder_of

# What Node and bundlers add to a name, beyond what the compiler does.
_OTHER_SUFFIXES = (
    "",
    ".mts",
    ".mjs",
    ".cts",
    ".cjs",
    ".json",
    ".vue",
    "/index.mjs",
    "/index.cjs",
    "/index.vue",
)
_IMPLEMENTATIONS = {".d.ts": (".js", ".jsx"), ".d.mts": (".mjs",), ".d.cts": (".cjs",)}


class ScriptResolver:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._packages = Packages(files)
        self._workspaces = Workspaces(files, self._packages)
        self._projects = Projects(files, self._workspaces)
        self._lookups: dict[str, Lookup] = {}
        self._importers: dict[str, tuple[Lookup, str, str]] = {}
        self._known: dict[tuple[Lookup, str, str], Targets] = {}

    def resolve(self, importer: str, imp: Import) -> Targets:
        lookup, folder, package_folder = self._importers.get(importer) or self._meet(importer)
        specifier = imp.specifier
        if imp.computed:
            from driftgate.languages.script.prefixes import Prefixes

            return Prefixes(self.files, self._packages, self._workspaces, lookup.config).reach(
                folder, specifier
            )
        # All the files of a package see the same thing under a name that is not relative.
        key = (lookup, folder if specifier.startswith(".") or "!" in specifier else package_folder, specifier)
        targets = self._known.get(key)
        if targets is None:
            targets = self._known[key] = self._targets(*key)
        return targets

    def _meet(self, importer: str) -> tuple[Lookup, str, str]:
        config, folder = self._projects.governing(importer), folder_of(importer)
        if config.path not in self._lookups:
            is_node10 = config.resolution in ("node", "node10")
            self._lookups[config.path] = Lookup(
                self.files, self._packages, config, is_node10=is_node10, json=True
            )
        packages = self._packages.around(folder)
        self._importers[importer] = (
            self._lookups[config.path],
            folder,
            packages[0].folder if packages else "",
        )
        return self._importers[importer]

    def _targets(self, lookup: Lookup, folder: str, specifier: str) -> Targets:
        # A bundler's loaders come before the last `!`, and its options after `?`.
        specifier = specifier.rpartition("!")[2].partition("?")[0].replace("\\", "/")
        if is_relative(specifier):
            found = lookup.relative(folder, specifier)
            targets = self._modules([found]) if found else self._named(lookup, folder, specifier)
            _, is_installed, name = specifier.rpartition("/node_modules/")
            if is_installed and is_package_name(split_package(name)[0]):
                return targets + self._by_name(lookup, folder, name)
            return targets
        if specifier.startswith("node:"):
            return _builtin(specifier.removeprefix("node:"))
        found = lookup.aliased(specifier) or next(filter(None, self._aliased_assets(lookup, specifier)), None)
        is_local = found is not None and "node_modules" not in found.split("/")
        # The compiler lets an alias hide a built-in, and Node does not.
        builtin = _builtin(specifier) if builtin_name(specifier) else ()
        if is_local or builtin:
            return (self._modules([found]) if found and is_local else ()) + builtin
        if specifier.startswith("#"):
            return self._by_imports_field(lookup, folder, specifier)
        if is_absolute(specifier):
            found = self._loosely(lookup, join(folder, f".{specifier}"))
            return self._modules([found]) if found else _unresolved(specifier, "it is an absolute path")
        if has_scheme(specifier):
            return _by_scheme(specifier)
        return self._by_name(lookup, folder, specifier)

    def _modules(self, paths: Iterable[str], package: str = "") -> Targets:
        """A declaration file comes with the JavaScript that it describes."""
        found: list[str | None] = []
        for path in paths:
            found.append(path)
            if path.endswith(DECLARATIONS):
                stem, extension = split_extension(path)
                found.append(self.files.first_file(stem, _IMPLEMENTATIONS[extension]))
        return tuple([Target("module", path, "", package) for path in dict.fromkeys(found) if path])

    def _loosely(self, lookup: Lookup, path: str) -> str | None:
        return lookup.path(path) or self.files.first_file(path, _OTHER_SUFFIXES)

    def _named(self, lookup: Lookup, folder: str, specifier: str) -> Targets:
        """For a relative import that the compiler cannot follow."""
        path = join(folder, specifier)
        if found := self.files.first_file(path, _OTHER_SUFFIXES):
            return self._modules([found])
        if is_outside(path):
            return (Target("missing", path),)
        stem, extension = split_extension(path)
        if names_folder(specifier):
            spellings = [child(path, "index.ts")]
        elif extension in SCRIPT_SUFFIXES:
            spellings = [path, stem + extension.replace("j", "t")]
        else:
            spellings = [path, f"{path}.ts", f"{path}/index.ts"]
        spellings += [self._as_stored(spelling) for spelling in spellings]
        missing = tuple(Target("missing", spelling) for spelling in dict.fromkeys(spellings))
        return self._unbuilt(lookup, path) + missing

    def _unbuilt(self, lookup: Lookup, path: str) -> Targets:
        """The sources behind a path that names a package's folder, or a folder that its build will make."""
        from driftgate.languages.script.entry_points import entry_paths

        folder, names = "", path.split("/")
        while names and self.files.is_folder(child(folder, names[0])):
            folder = child(folder, names.pop(0))
        for package in self._packages.around(folder)[:1]:
            inside = path.removeprefix(package.folder).lstrip("/")
            if len(names) > 1 or not inside:
                targets = [f"./{inside}"] if inside else entry_paths(package, "")
                return self._modules(self._entry_files(package, targets, lookup))
        return ()

    def _as_stored(self, path: str) -> str:
        """Through links, and in the tree's own letter case, which macOS and Windows ignore."""
        folder, names = "", path.split("/")
        while names and (stored := self.files.children(folder)):
            name = names.pop(0)
            if name not in stored:
                name = min((other for other in stored if other.lower() == name.lower()), default=name)
            folder = self.files.real_folder(child(folder, name)) or child(folder, name)
        return "/".join([folder, *names]).lstrip("/")

    def _aliased_assets(self, lookup: Lookup, specifier: str) -> Iterable[str | None]:
        config = lookup.config
        if alias := config.alias_for(specifier):
            for folder, target in config.aliases[alias[0]]:
                path = config.place(folder, target.replace("*", alias[1], 1))
                yield self.files.first_file(path, _OTHER_SUFFIXES)
        elif config.base_url is not None and "/" in specifier:
            yield self.files.first_file(join(config.base_url, specifier), _OTHER_SUFFIXES)

    def _by_imports_field(self, lookup: Lookup, folder: str, specifier: str) -> Targets:
        targets: list[Target] = []
        for package in self._packages.around(folder)[:1]:
            for target in package.imported(specifier, None):
                if is_relative(target):
                    targets += self._modules(self._entry_files(package, [target], lookup))
                elif "#" not in target:
                    targets += self._targets(lookup, folder, target)
        return tuple(dict.fromkeys(targets)) or _unresolved(
            specifier, "no `imports` entry of the nearest package.json leads it to a file"
        )

    def _entry_files(self, package: Package, targets: list[str], lookup: Lookup) -> list[str]:
        from driftgate.languages.script.entry_points import EntryPoints

        return EntryPoints(self.files, self._projects).files(package, targets, lookup)

    def _by_name(self, lookup: Lookup, folder: str, specifier: str) -> Targets:
        name, subpath = split_package(specifier)
        if member := self._workspaces.find(folder, name):
            from driftgate.languages.script.entry_points import entry_paths

            if found := self._entry_files(member, entry_paths(member, subpath), lookup):
                return self._modules(found, specifier)
            return (Target("path-prefix", child(member.folder, ""), package=specifier),)
        package = Target("package", name, package=specifier)
        types_package = "@types/" + name.removeprefix("@").replace("/", "__")
        for holder in self._packages.around(folder):
            version = str(holder.dependencies.get(name, ""))
            if version.startswith("npm:"):
                return package, *_by_scheme(version)
            if name in holder.dependencies or types_package in holder.dependencies:
                return (package,)
        return self._undeclared(lookup, folder, specifier, package)

    def _undeclared(self, lookup: Lookup, folder: str, specifier: str, package: Target) -> Targets:
        config = lookup.config
        if (alias := config.alias_for(specifier)) and not alias[0].startswith("*"):
            places = [config.place(*target) for target in config.aliases[alias[0]]]
            if not any("node_modules" in place.split("/") for place in places):
                return _unresolved(specifier, f"its alias in {config.path} leads to no file")
        if config.missing:
            return _unresolved(specifier, f"{config.path} extends {config.missing[0]}, which is missing")
        if not is_package_name(package.name):
            return _unresolved(specifier, "no tsconfig defines this alias")
        # It may be a bundler's alias, which usually spells out a path from the package or its `src`.
        is_own_name = self._packages.is_declared(folder, package.name)
        inner = specifier.removeprefix(package.name) if is_own_name else specifier.removeprefix("@")
        for root in (child(folder, "src"), folder):
            if found := self._loosely(lookup, join(root, f"./{inner}")):
                return package, *self._modules([found])
        if config.base_url is not None and self.files.is_folder(join(config.base_url, package.name)):
            return package, *self._named(lookup, config.base_url, specifier)
        return (package,)


def _by_scheme(specifier: str) -> Targets:
    scheme, _, rest = specifier.partition(":")
    if scheme in ("npm", "jsr"):
        return (Target("package", aliased_name(rest.removeprefix("/"))),)
    if scheme in ("file", "data", "blob"):
        return _unresolved(specifier, f"a {scheme}: URL could load anything")
    return (Target("package", specifier),)


def _builtin(name: str) -> Targets:
    return (Target("builtin", name.partition("/")[0], package=name),)


def _unresolved(specifier: str, reason: str) -> Targets:
    return (Target("unresolved", specifier, reason),)
