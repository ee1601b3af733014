"""What a computed import can reach, judged by the part of its specifier that is fixed."""

from collections.abc import Iterator

from driftgate.languages.config_files import table
from driftgate.languages.files import Files, join
from driftgate.languages.script.packages import Packages, alternatives
from driftgate.languages.script.specifiers import is_package_name, split_package
from driftgate.languages.script.tsconfig import TsConfig
from driftgate.languages.script.workspaces import Workspaces, aliased_name
from driftgate.languages.target import ANYTHING, Target
from driftgate.trees.paths import and_above, child, folder_of


class Prefixes:
    def __init__(self, files: Files, packages: Packages, workspaces: Workspaces, config: TsConfig) -> None:
        self._files = files
        self._packages = packages
        self._workspaces = workspaces
        self._config = config

    def reach(self, folder: str, prefix: str) -> tuple[Target, ...]:
        prefix = prefix.rpartition("!")[2].replace("\\", "/")
        if not prefix:
            return ANYTHING
        if prefix.startswith("."):
            return (self._path(folder, prefix),)
        targets = [
            *self._by_aliases(prefix),
            *self._by_imports_field(folder, prefix),
            *self._by_name(folder, prefix),
        ]
        unresolved = Target("unresolved", f"{prefix}<computed>", "nothing defines this alias")
        return tuple(dict.fromkeys(targets)) or (unresolved,)

    def _path(self, folder: str, prefix: str) -> Target:
        whole, _, partial = prefix.rpartition("/")
        if partial in (".", ".."):  # What follows could make it climb.
            return Target("path-prefix", "")
        place = self._config.place(folder, whole or ".")
        return Target("path-prefix", child(self._files.real_folder(place) or place, partial))

    def _by_aliases(self, prefix: str) -> Iterator[Target]:
        config = self._config
        for key, targets in config.aliases.items():
            for folder, target in targets:
                if (start := _substituted(key, target, prefix)) is not None:
                    yield self._path(folder, start)
        if config.base_url is not None and prefix[0].isalnum():
            yield self._path(config.base_url, prefix)

    def _by_imports_field(self, folder: str, prefix: str) -> Iterator[Target]:
        for package in self._packages.around(folder)[:1] if prefix.startswith("#") else []:
            for key, entry in table(package.manifest, "imports").items():
                for target in alternatives(entry, None):
                    if (start := _substituted(key, target, prefix)) is None:
                        continue
                    if not start.startswith("."):
                        yield from self._by_name(folder, start) if start else ANYTHING
                    elif self._files.is_folder(join(package.folder, folder_of(start))):
                        yield self._path(package.folder, start)
                    else:  # Unbuilt output, which may come from any of the package's sources.
                        yield Target("path-prefix", child(package.folder, ""))

    def _by_name(self, folder: str, prefix: str) -> Iterator[Target]:
        if prefix.startswith(("npm:", "jsr:")):
            yield Target("package-prefix", aliased_name(prefix[4:]))
            return
        name, subpath = split_package(prefix.removeprefix("node:"))
        if prefix.startswith(("file:", "data:", "blob:")):
            return
        if subpath and (member := self._workspaces.find(folder, name)):
            yield Target("path-prefix", child(member.folder, ""), package=name)
        elif subpath and is_package_name(name):
            yield Target("package", name, package=name + subpath.rpartition("/")[0])
        elif not subpath and (name in ("", "@") or is_package_name(name) or is_package_name(f"{name}/x")):
            yield Target("package-prefix", name)
            for root in and_above(folder):
                for member in self._workspaces.members(root).values():
                    if member.name.startswith(prefix):
                        yield Target("path-prefix", child(member.folder, ""), package=member.name)


def _substituted(key: str, target: str, prefix: str) -> str | None:
    """How the target starts, if a specifier with this prefix could match the key."""
    key_head, star, _ = key.partition("*")
    head, target_star, _ = target.partition("*")
    if not target_star:  # The file found may have another extension than the one written.
        head = target.removesuffix(".js").removesuffix("/")
    if key_head.startswith(prefix):
        return head
    if star and prefix.startswith(key_head):
        return head + prefix[len(key_head) :] if target_star else head
    return None
