"""Resolves TypeScript and JavaScript imports as bce 0.3.1 does, quirks included."""

from driftgate.errors import SourceError
from driftgate.languages import SCRIPT_SUFFIXES, Import
from driftgate.languages.config_files import strings
from driftgate.languages.files import Files, is_outside, join
from driftgate.languages.script.lookup import Lookup, split_extension
from driftgate.languages.script.packages import Package, Packages
from driftgate.languages.script.specifiers import (
    builtin_name,
    has_scheme,
    is_absolute,
    is_relative,
    split_package,
)
from driftgate.languages.script.tsconfig import TsConfigReader
from driftgate.languages.target import Target
from driftgate.trees.paths import child, folder_of

_STANDS_FOR = {
    ".js": (".ts", ".tsx", ".js"),
    ".jsx": (".tsx", ".jsx"),
    ".mjs": (".mts", ".mjs"),
    ".cjs": (".cts", ".cjs"),
}
_READS_PACKAGE_MAPS = ("node16", "nodenext", "bundler")


class _Refused(Exception):
    pass


class BceScriptResolver:
    """Making one checks the tsconfig, if one is named."""

    def __init__(self, files: Files, tsconfig: str | None) -> None:
        self.files = files
        self._packages = Packages(files)
        self._lookup = None if tsconfig is None else self._lookup_for(join("", tsconfig))
        self._known: dict[tuple[str, str], tuple[Target, ...]] = {}

    def resolve(self, importer: str, imp: Import) -> tuple[Target, ...]:
        """An import's one target. Raises SourceError for one that bce refuses."""
        if imp.computed:
            return (Target("unresolved", "<computed>", "it is computed at run time"),)
        key = (folder_of(importer), imp.specifier)
        if key not in self._known:
            try:
                self._known[key] = (self._target(*key),)
            except _Refused as refusal:
                raise SourceError(importer, imp.line, f"the import {imp.specifier!r} {refusal}") from None
        return self._known[key]

    def _lookup_for(self, path: str) -> Lookup:
        config = TsConfigReader(self.files, _refuse_package).read(path)
        if config.missing:
            raise SourceError(path, 1, f"it extends {config.missing[0]}, which is not in the repository")
        if config.resolution == "classic":
            raise SourceError(path, 1, "the `classic` moduleResolution is not supported")
        reads_json = config.value("resolveJsonModule")
        if reads_json is None:
            reads_json = config.resolution in ("bundler", "nodenext")
        is_node10 = config.resolution not in _READS_PACKAGE_MAPS
        return Lookup(self.files, self._packages, config, is_node10=is_node10, json=reads_json)

    def _target(self, folder: str, specifier: str) -> Target:
        if (builtin := builtin_name(specifier)) is not None:
            return Target("builtin", builtin)
        if is_absolute(specifier):
            raise _Refused("is an absolute path")
        if has_scheme(specifier):
            return Target("unresolved", specifier, "it is a URL")
        if is_relative(specifier):
            return self._relative(folder, specifier)
        if lookup := self._lookup:
            found = lookup.aliased(specifier) or self._by_package_maps(lookup, folder, specifier)
            if found and "node_modules" not in found.split("/"):
                return Target("module", found)
            if lookup.config.alias_for(specifier):
                return Target("unresolved", specifier, f"its alias in {lookup.config.path} leads to no file")
        if specifier.startswith(("#", "@/", "~/")):
            return Target("unresolved", specifier, "nothing defines this alias")
        name = split_package(specifier)[0]
        if self._packages.is_declared(folder, name):
            return Target("package", name)
        return Target("unresolved", specifier, f"no package.json declares {name}")

    def _relative(self, folder: str, specifier: str) -> Target:
        path = join(folder, specifier)
        if is_outside(path):
            raise _Refused("leaves the repository")
        if self._lookup:
            found = self._lookup.relative(folder, specifier.replace("\\", "/"))
        else:
            found = None if specifier in (".", "..") else self._without_tsconfig(path)
        if found:
            return Target("module", found)
        if any(self.files.leaves_by_link(path + suffix) for suffix in ("", *SCRIPT_SUFFIXES)):
            raise _Refused("follows a symbolic link out of the repository")
        return Target("unresolved", specifier, "no file is there")

    def _without_tsconfig(self, path: str) -> str | None:
        first_file = self.files.first_file
        stem, extension = split_extension(path)
        if not extension or stem.endswith("/") or not stem:
            return first_file(path, SCRIPT_SUFFIXES) or first_file(child(path, "index"), SCRIPT_SUFFIXES)
        return first_file(stem, _STANDS_FOR.get(extension, (extension,)))

    def _by_package_maps(self, lookup: Lookup, folder: str, specifier: str) -> str | None:
        """By the `imports` of the importer's own package, or by its `exports` under its own name."""
        config = lookup.config
        if config.resolution not in _READS_PACKAGE_MAPS or not (packages := self._packages.around(folder)):
            return None
        conditions = {"default", "types", *strings(config.value("customConditions"))}
        conditions |= {"import"} if config.resolution == "bundler" else {"require", "node"}
        package = packages[0]
        for target in _own_targets(package, specifier, conditions):
            if target.startswith("./"):
                found = lookup.entry_point(join(package.folder, target))
            else:
                found = lookup.aliased(target) if specifier.startswith("#") else None
            if found:
                return found
        return None


def _own_targets(package: Package, specifier: str, conditions: set[str]) -> list[str]:
    if specifier.startswith("#"):
        return list(package.imported(specifier, conditions))
    name, subpath = split_package(specifier)
    return list(package.exported(subpath, conditions)) if name == package.name else []


def _refuse_package(path: str, name: str) -> str | None:
    raise SourceError(path, 1, f"with a blueprint, `extends` must be a relative path, not {name!r}")
