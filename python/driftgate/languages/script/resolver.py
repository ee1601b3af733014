"""Resolves TypeScript and JavaScript imports as the compiler does and, where it gives up, as bundlers do."""

from fnmatch import fnmatchcase

from driftgate.languages.files import Files, join
from driftgate.languages.imports import Import
from driftgate.languages.language import Settings
from driftgate.languages.script.addresses import builtin, by_scheme, third_party
from driftgate.languages.script.aliases import Alias, Aliases, matching, path_aliases
from driftgate.languages.script.entry_points import EntryPoints, entry_paths, is_generated
from driftgate.languages.script.lookup import Lookup
from driftgate.languages.script.packages import Package, Packages
from driftgate.languages.script.paths import Paths
from driftgate.languages.script.prefixes import Prefixes
from driftgate.languages.script.projects import Projects
from driftgate.languages.script.specifiers import (
    DECLARATIONS,
    NODE_BUILTINS,
    has_scheme,
    is_absolute,
    is_package_name,
    is_relative,
    loads_no_code,
    names_folder,
    split_package,
)
from driftgate.languages.script.tsconfig import TsConfig
from driftgate.languages.script.workspaces import Workspaces
from driftgate.languages.target import Target, Targets, as_guesses, unresolved
from driftgate.memo import Memo
from driftgate.trees.paths import child, folder_of

_PATTERN_FORMS = frozenset(("glob", "context", "url"))
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")
_PUBLIC_FOLDERS = ("public", "static")


class ScriptResolver:
    """The `Resolver` of scripts, components and MDX."""

    def __init__(self, files: Files, settings: Settings) -> None:
        self._files = files
        self._virtual = settings.virtual
        self._own_aliases = path_aliases(settings.aliases)
        self._packages = Packages(files)
        self._workspaces = Workspaces(files, self._packages)
        self._projects = Projects(files, self._workspaces)
        self._aliases = Aliases(files, self._packages)
        self._paths = Memo(self._paths_under)
        self._importers = Memo(self._paths_and_folder)
        self._scopes = Memo(self._aliases.scope)
        self._known: dict[tuple[Paths, str, str], Targets] = {}

    def resolve(self, importer: str, imp: Import) -> Targets:
        """Everything that an import leads to."""
        paths, folder = self._importers[importer]
        specifier = imp.specifier
        if imp.computed or imp.form in _PATTERN_FORMS:
            return self._by_pattern(paths, importer, imp)
        key = (
            paths,
            folder if specifier.startswith(".") or "!" in specifier else self._scopes[folder],
            specifier,
        )
        targets = self._known.get(key)
        if targets is None:
            targets = self._targets(*key)
            targets = self._known[key] = _as_assets(targets) if loads_no_code(specifier) else targets
        if len(targets) > 1:  # A script may import its own declarations, or another platform's file.
            targets = tuple([target for target in targets if target.name != importer])
            # In TypeScript, a plain import may take only types.
            is_runtime = importer.endswith(_JAVASCRIPT) and "type-only" not in imp.kinds
            if is_runtime and self._is_own_package(folder, specifier, targets):
                return tuple([each for each in targets if not each.name.endswith(DECLARATIONS)]) or targets
        return targets

    def _is_own_package(self, folder: str, specifier: str, targets: Targets) -> bool:
        """A package that imports itself by name runs its code, and not the types that it publishes."""
        has_types = any(each.package and each.name.endswith(DECLARATIONS) for each in targets)
        return has_types and any(
            package.name == split_package(specifier)[0] for package in self._packages.around(folder)
        )

    def _paths_and_folder(self, importer: str) -> tuple[Paths, str]:
        return self._paths[self._projects.governing(importer)], folder_of(importer)

    def _paths_under(self, config: TsConfig) -> Paths:
        is_node10 = config.resolution in ("node", "node10")
        lookup = Lookup(self._files, self._packages, config, is_node10=is_node10, json=True)
        return Paths(self._files, self._packages, EntryPoints(self._files, self._projects), lookup)

    def _by_pattern(self, paths: Paths, importer: str, imp: Import) -> Targets:
        folder = folder_of(importer)
        if imp.form == "url":  # It may as well name a folder, or a file that is yet to be written.
            file = self._files.file(join(folder, imp.specifier))
            return (Target("asset", file),) if file else ()
        tables = [self._own_aliases, *([] if imp.specifier.startswith(".") else self._aliases.tables(folder))]
        prefixes = Prefixes(self._files, self._packages, self._workspaces, paths.lookup.config, tables)
        if imp.computed:
            return prefixes.reach(folder, imp.specifier)
        targets = tuple([target for target in prefixes.expand(folder, imp) if target.name != importer])
        return _as_assets(targets) if "asset" in imp.kinds else targets

    def _targets(self, paths: Paths, folder: str, specifier: str) -> Targets:
        # A bundler's loaders come before the last `!`, and its options after `?`.
        specifier = specifier.rpartition("!")[2].partition("?")[0].replace("\\", "/")
        if self._virtual and any(fnmatchcase(specifier, glob) for glob in self._virtual):
            return _virtual(specifier)
        if is_relative(specifier):
            return self._relative(paths, folder, specifier)
        for alias in matching(self._own_aliases, specifier):
            return paths.at(alias.path or "") or paths.missing(alias.path or "")
        if specifier.startswith("node:"):
            return builtin(specifier.removeprefix("node:"))
        local = self._by_tsconfig(paths, specifier)
        if specifier in NODE_BUILTINS:
            # The compiler lets an alias hide a built-in, and Node does not.
            return local + builtin(specifier)
        return local or self._declared(paths, folder, specifier) or self._undeclared(paths, folder, specifier)

    def _relative(self, paths: Paths, folder: str, specifier: str) -> Targets:
        found = paths.lookup.relative(folder, specifier)
        targets = paths.module(found) if found else paths.at(join(folder, specifier))
        if found and specifier.endswith(DECLARATIONS):
            return targets[:1]
        _, is_installed, name = specifier.rpartition("/node_modules/")
        if is_installed and is_package_name(split_package(name)[0]):
            return targets + self._package(paths, folder, name)
        if targets:
            return targets
        if self._aliases.is_virtual(folder, specifier):
            return _virtual(specifier)
        return paths.missing(join(folder, specifier), names_folder(specifier))

    def _by_tsconfig(self, paths: Paths, specifier: str) -> Targets:
        found, config = paths.lookup.aliased(specifier), paths.lookup.config
        if found:
            return (
                () if "node_modules/" in found and "node_modules" in found.split("/") else paths.module(found)
            )
        places = config.alias_places(specifier)
        if not places and config.base_url is not None and "/" in specifier:
            places = [join(config.base_url, specifier)]
        return next(filter(None, map(paths.at, places)), ())

    def _declared(self, paths: Paths, folder: str, specifier: str) -> Targets:
        """What the package.json files make of a name."""
        if specifier.startswith("#"):
            return self._by_imports_field(paths, folder, specifier)
        name, subpath = split_package(specifier)
        if not is_package_name(name):
            return ()
        member = self._workspaces.find(folder, name)
        if member:
            return self._in_member(paths, member, specifier, subpath)
        kind, version, is_duplicate = self._packages.declaration(folder, name)
        if version.startswith(("npm:", "jsr:")):
            return (
                third_party(version[4:], kind, subpath, known_as=name)._replace(is_duplicate=is_duplicate),
            )
        target = Target("package", name, package=specifier, declared=kind, is_duplicate=is_duplicate)
        return (target,) if kind else ()

    def _package(self, paths: Paths, folder: str, specifier: str) -> Targets:
        """For a name that is certainly a package's, declared or not."""
        if has_scheme(specifier):
            return by_scheme(specifier, "runtime", known_as=specifier)
        kind = "undeclared" if self._packages.around(folder) else ""
        name = split_package(specifier)[0]
        return self._declared(paths, folder, specifier) or (
            Target("package", name, package=specifier, declared=kind),
        )

    def _in_member(self, paths: Paths, member: Package, specifier: str, subpath: str) -> Targets:
        entries = entry_paths(member, subpath)
        found = paths.entry_files(member, entries)
        if found:
            return paths.modules(found, specifier)
        if all(map(is_generated, entries)):
            missing = (target for entry in entries for target in paths.missing(join(member.folder, entry)))
            return tuple([target._replace(package=specifier) for target in dict.fromkeys(missing)])
        return (Target("path-prefix", child(member.folder, ""), package=specifier),)

    def _by_imports_field(self, paths: Paths, folder: str, specifier: str) -> Targets:
        found: list[Target] = []
        missing: list[Target] = []
        for package in self._packages.around(folder)[:1]:
            for target in package.imported(specifier, None):
                if is_relative(target):
                    files = paths.entry_files(package, [target])
                    found += paths.modules(files)
                    missing += () if files else paths.missing(join(package.folder, target))
                elif "#" not in target:
                    found += self._targets(paths, folder, target)
        return tuple(dict.fromkeys(found or missing))

    def _undeclared(self, paths: Paths, folder: str, specifier: str) -> Targets:
        """For a name that no tsconfig leads to a file, and no package.json declares."""
        config = paths.lookup.config
        aliases = [alias for table in self._aliases.tables(folder) for alias in matching(table, specifier)]
        for alias in aliases:
            found = self._by_alias(paths, folder, specifier, alias)
            if found:
                return found
        if self._aliases.is_virtual(folder, specifier):
            return _virtual(specifier)
        places = config.alias_places(specifier, catch_all=False)
        places = [place for place in places if "node_modules" not in place.split("/")]
        places = (
            places or [alias.path for alias in aliases if alias.is_certain and alias.path is not None][:1]
        )
        if places:
            missing = tuple([target for place in places for target in paths.missing(place)])
            return as_guesses(missing) if len(places) > 1 else missing
        if is_absolute(specifier):
            return self._from_project_root(paths, folder, specifier)
        if has_scheme(specifier):
            return by_scheme(specifier)
        if not is_package_name(split_package(specifier)[0]) or any(alias.path is None for alias in aliases):
            return self._by_tail(paths, folder, specifier)
        return self._file_or_package(paths, folder, specifier)

    def _by_alias(self, paths: Paths, folder: str, specifier: str, alias: Alias) -> Targets:
        if alias.path is not None:
            return paths.at(alias.path)
        if not alias.specifier:
            return ()
        if alias.specifier.startswith(("npm:", "jsr:")):
            name = third_party(alias.specifier[4:], "").package
            if self._workspaces.find(folder, split_package(name)[0]):
                return self._declared(paths, folder, name)
        if has_scheme(alias.specifier):
            return by_scheme(alias.specifier, "runtime", known_as=split_package(specifier)[0])
        return (
            builtin(alias.specifier)
            if alias.specifier in NODE_BUILTINS
            else self._package(paths, folder, alias.specifier)
        )

    def _from_project_root(self, paths: Paths, folder: str, specifier: str) -> Targets:
        """A dev server reads `/src/a.ts` from the project's folder, and `/a.svg` from its public one."""
        for root in dict.fromkeys((self._scopes[folder], self._packages.folder_around(folder))):
            public = (paths.at(join(root, f"{name}/{specifier}")) for name in _PUBLIC_FOLDERS)
            found = paths.at(join(root, f"./{specifier}")) or next(filter(None, public), ())
            if found:
                return found
        by_tail = paths.ending_in(specifier.lstrip("/"), self._packages.folder_around(folder), anywhere=False)
        return by_tail or unresolved(specifier, "it is an absolute path")

    def _by_tail(self, paths: Paths, folder: str, specifier: str) -> Targets:
        """An alias that nothing readable defines: `$utils/a` may be `utils/a` or `a` in some folder."""
        whole = specifier.lstrip("@~#$%/")
        declared = _virtual(specifier) if self._aliases.is_declared(folder, specifier) else ()
        for anywhere in (False, True):
            for tail in filter(None, (whole, specifier.partition("/")[2])):
                found = paths.ending_in(tail, self._packages.folder_around(folder), anywhere=anywhere)
                if found:
                    return as_guesses(found + declared) if declared else found
        return declared or unresolved(
            specifier, "nothing defines this alias; add it to [resolve] in the rule file"
        )

    def _file_or_package(self, paths: Paths, folder: str, specifier: str) -> Targets:
        """An undeclared name may be an alias that spells out a path in the importer's own package."""
        config, root = paths.lookup.config, self._packages.folder_around(folder)
        name, subpath = split_package(specifier)
        package = self._package(paths, folder, specifier)
        inner = subpath if self._packages.is_declared(folder, name) else specifier.removeprefix("@")
        found = paths.at(join(root, f"src/{inner}")) or paths.at(join(root, f"./{inner}"))
        if not found and "/" in inner.strip("/"):
            found = paths.ending_in(inner.strip("/"), root, anywhere=False, or_index=False)
        if not found and config.base_url is not None and self._files.is_folder(join(config.base_url, name)):
            found = paths.missing(join(config.base_url, specifier))
        if found:
            found = tuple([target._replace(package=specifier) for target in found])
            # One word, such as `redis`, is as likely a package that someone forgot to declare.
            return found if "/" in specifier or inner == subpath else as_guesses(found + package)
        if config.missing and not self._aliases.has_framework(folder):
            reason = f"{config.path} extends {config.missing[0]}, which is missing"
            return as_guesses(package + unresolved(specifier, reason))
        return package


def _virtual(specifier: str) -> Targets:
    return (Target("virtual", specifier, package=specifier),)


def _as_assets(targets: Targets) -> Targets:
    return tuple([target._replace(kind="asset") if target.kind == "module" else target for target in targets])
