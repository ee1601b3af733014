"""The packages of an npm, Yarn or pnpm workspace."""

from collections.abc import Iterator

from driftgate.errors import SourceError
from driftgate.languages.config_files import strings, table
from driftgate.languages.files import Files, join
from driftgate.languages.script.packages import Package, Packages
from driftgate.languages.script.specifiers import is_relative, split_package
from driftgate.trees.paths import and_above, child


class Workspaces:
    def __init__(self, files: Files, packages: Packages) -> None:
        self._files = files
        self._packages = packages
        self._members: dict[str, dict[str, Package]] = {}

    def find(self, folder: str, name: str) -> Package | None:
        """The package in the tree that this name means to a file in this folder."""
        around = self._packages.around(folder)
        if around and around[0].name == name and around[0].has_exports:
            return around[0]
        for package in around:
            protocol, _, place = str(package.dependencies.get(name, "")).partition(":")
            if protocol in ("file", "link", "portal") or (protocol == "workspace" and is_relative(place)):
                linked = self._files.real_folder(join(package.folder, place))
                return None if linked is None else self._packages.at(linked)
            if protocol == "workspace":
                name = aliased_name(place) if "@" in place[1:] else name
            if protocol:
                break
        for root in and_above(folder):
            if member := self.members(root).get(name):
                return member
        return None

    def members(self, root: str) -> dict[str, Package]:
        """By name. Empty unless a workspace has its root in this folder."""
        if root not in self._members:
            folders = sorted(self._member_folders(root, globs)) if (globs := self._globs(root)) else []
            found = filter(None, map(self._packages.at, folders))
            self._members[root] = {package.name: package for package in found if package.name}
        return self._members[root]

    def _globs(self, root: str) -> list[str]:
        package = self._packages.at(root)
        listed = package.manifest.get("workspaces") if package else None
        path = child(root, "pnpm-workspace.yaml")
        data = self._files.read_if_present(path)
        return strings(table(listed).get("packages", listed)) + (_pnpm_globs(data, path) if data else [])

    def _member_folders(self, root: str, globs: list[str]) -> set[str]:
        from driftgate.languages.script.globs import SegmentGlob

        def walk(glob: SegmentGlob) -> Iterator[str]:
            left = [("", glob.start)]
            while left:
                folder, state = left.pop()
                if glob.is_complete(state):
                    yield folder
                path = join(root, folder)
                # A link is not walked through, since it may loop.
                if glob.can_continue(state) and self._files.real_folder(path) == path:
                    names = self._files.children(path)
                    left += [(child(folder, n), after) for n in names if (after := glob.step(state, n))]

        excluded = [SegmentGlob(join("", glob[1:])) for glob in globs if glob.startswith("!")]
        included = [SegmentGlob(join("", glob)) for glob in globs if not glob.startswith("!")]
        folders = {folder for glob in included for folder in walk(glob)}
        return {join(root, folder) for folder in folders if not any(g.matches(folder) for g in excluded)}


def aliased_name(place: str) -> str:
    """`pg` from `pg@8`, and `@a/b` from `@a/b@1/c`."""
    name = split_package(place)[0]
    return name[:1] + name[1:].partition("@")[0]


def _pnpm_globs(data: bytes, path: str) -> list[str]:
    import yaml

    try:
        document = yaml.load(data, yaml.BaseLoader)
    except RecursionError:
        raise SourceError(path, 1, "nested too deeply") from None
    except yaml.YAMLError as error:
        raise SourceError(path, 1, f"not valid YAML: {' '.join(str(error).split())}") from None
    return strings(table(document).get("packages"))
