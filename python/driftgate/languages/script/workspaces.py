"""Tells which names mean a package of the repository itself."""

from collections import defaultdict
from functools import cached_property
from os.path import commonprefix
from typing import NamedTuple

from driftgate.errors import SourceError
from driftgate.languages.config_files import parse_object, strings, table
from driftgate.languages.files import Files, join
from driftgate.languages.script.config_names import DENO_FILES
from driftgate.languages.script.globs import SegmentGlob
from driftgate.languages.script.packages import Package, Packages
from driftgate.languages.script.specifiers import is_relative, without_version
from driftgate.memo import Memo
from driftgate.trees.paths import and_above, child, folder_of, name_of

_SAMPLE_FOLDERS = ("fixture", "mock", "template", "example", "sample", "test")
"""Packages in these borrow the names of real ones, so they count only where a workspace lists them."""
_LINKING = ("workspace:", "link:", "file:")

Globs = list[tuple[bool, SegmentGlob]]
"""Each glob of a workspace, and whether it takes folders in or leaves them out."""


class PnpmWorkspace(NamedTuple):
    """What a pnpm-workspace.yaml says of where imports lead."""

    globs: list[str]
    linked: list[str]
    """The packages that a catalog takes from the repository. It takes the others from a registry."""


class Workspaces:
    """A member is a package that a workspace lists or, where none is declared, that another depends on."""

    def __init__(self, files: Files, packages: Packages) -> None:
        self._files = files
        self._packages = packages
        self._globs = Memo(self._globs_at)
        self._pnpm = Memo(self._pnpm_at)
        self._unreadable: list[SourceError] = []

    def find(self, folder: str, name: str) -> Package | None:
        """The package in the tree that this name means to a file in this folder."""
        around = self._packages.around(folder)
        if around and around[0].name == name and around[0].has_exports:
            return around[0]
        holder = next((package for package in around if name in package.dependencies), None)
        version = holder.dependencies[name] if holder else ""
        protocol, _, place = version.partition(":")
        if holder and (
            protocol in ("file", "link", "portal") or (protocol == "workspace" and is_relative(place))
        ):
            linked = self._files.real_folder(join(holder.folder, place))
            if linked is None or not self._files.is_folder(linked):
                return None
            return self._packages.at(linked) or Package(linked, {})
        if ":" in version and protocol not in ("workspace", "catalog", "patch"):
            return None  # It is fetched, from a registry or from git.
        if protocol == "workspace" and "@" in place[1:]:
            name = without_version(place)
        candidates = self._by_name.get(name, [])
        if version.isdecimal():  # An installer links a member only if its version is in the range.
            candidates = [each for each in candidates if each.major in ("", version)]
        elif candidates and protocol == "catalog" and not self._is_linked_by_catalog(folder, name):
            return None
        for error in self._unreadable:
            if self._is_listed(folder, folder_of(error.path)):
                raise error
        # `workspace:` promises that the package is here, so the workspace's list need not be read.
        if protocol == "workspace" and len(candidates) == 1:
            return candidates[0]
        listed = [each for each in candidates if self._is_listed(folder, each.folder)]
        if (
            candidates
            and holder
            and not listed
            and (protocol in ("workspace", "*") or not self._is_in_workspace(folder))
        ):
            listed = [
                each for each in candidates if each is not holder and not _is_sample(each.folder, folder)
            ]
        return max(listed, key=lambda each: len(commonprefix([each.folder, folder])), default=None)

    def starting_with(self, folder: str, prefix: str) -> list[Package]:
        """The members whose names start with a prefix."""
        found = (self.find(folder, name) for name in self._by_name if name.startswith(prefix))
        return [package for package in found if package]

    @cached_property
    def _by_name(self) -> dict[str, list[Package]]:
        by_name: dict[str, list[Package]] = defaultdict(list)
        for path in (*self._files.named("package"), *self._files.named("deno")):
            if name_of(path) in ("package.json", *DENO_FILES) and "node_modules" not in path.split("/"):
                try:
                    package = (
                        self._packages.at(folder_of(path))
                        if name_of(path) == "package.json"
                        else self._deno(path)
                    )
                except SourceError as error:
                    self._unreadable.append(error)
                else:
                    by_name[package.name if package else ""] += [package] if package and package.name else []
        return dict(by_name)

    def _deno(self, path: str) -> Package | None:
        data = self._files.read_if_present(path)
        if data is None:
            return None
        manifest = parse_object(data, path, has_comments=True)
        members = manifest.get("workspace")
        return Package(folder_of(path), manifest | {"workspaces": table(members).get("members", members)})

    def _is_linked_by_catalog(self, folder: str, name: str) -> bool:
        return any(name in self._pnpm[root].linked for root in and_above(folder))

    def _is_in_workspace(self, folder: str) -> bool:
        return any(self._is_pnpm_root(root) or self._globs[root] for root in and_above(folder))

    def _is_pnpm_root(self, folder: str) -> bool:
        return self._files.exists(child(folder, "pnpm-workspace.yaml"))

    def _is_listed(self, importers_folder: str, folder: str) -> bool:
        for root in and_above(importers_folder):
            if folder == root and self._is_pnpm_root(root):  # Only `workspace:` links to a root.
                continue
            if child(folder, "").startswith(child(root, "")):
                inside = folder.removeprefix(root).lstrip("/")
                answers = {includes for includes, glob in self._globs[root] if glob.matches(inside)}
                if answers == {True}:
                    return True
        return False

    def _globs_at(self, root: str) -> Globs:
        globs = []
        for package in (self._packages.at(root), *(self._deno(child(root, name)) for name in DENO_FILES)):
            listed = package.manifest.get("workspaces") if package else None
            globs += strings(table(listed).get("packages", listed))
        globs += self._pnpm[root].globs
        return [(not glob.startswith("!"), SegmentGlob(join("", glob.removeprefix("!")))) for glob in globs]

    def _pnpm_at(self, root: str) -> PnpmWorkspace:
        path = child(root, "pnpm-workspace.yaml")
        data = self._files.read_if_present(path)
        return read_pnpm_workspace(data, path) if data else PnpmWorkspace([], [])


def _is_sample(folder: str, importers_folder: str) -> bool:
    own = set(importers_folder.split("/"))
    return any(
        name.strip("_").removesuffix("s") in _SAMPLE_FOLDERS and name not in own
        for name in folder.split("/")[:-1]
    )


def read_pnpm_workspace(data: bytes, path: str) -> PnpmWorkspace:
    """Raises SourceError."""
    import yaml  # It takes longer to load than a small check takes to run.

    try:
        document = yaml.load(data, yaml.BaseLoader)
    except RecursionError:
        raise SourceError(path, 1, "nested too deeply") from None
    except yaml.YAMLError as error:
        raise SourceError(path, 1, f"not valid YAML: {' '.join(str(error).split())}") from None
    catalogs = [table(document, "catalog"), *map(table, table(document, "catalogs").values())]
    entries = ((name, origin) for each in catalogs for name in each for origin in strings(each[name]))
    linked = (name for name, origin in entries if origin.startswith(_LINKING))
    return PnpmWorkspace(strings(table(document).get("packages")), sorted(linked))
