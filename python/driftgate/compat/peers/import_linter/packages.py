"""The root packages of an import-linter configuration, and the files that its names stand for."""

from driftgate.compat.peers.conversion import (
    Inexact,
    Table,
    texts,
)
from driftgate.compat.peers.paths.patterns import ANY, covers
from driftgate.compat.peers.paths.sets import Paths
from driftgate.compat.peers.project import Project, prefix_of
from driftgate.compat.peers.python_modules import is_within, module_names, module_paths, stem_of
from driftgate.trees.paths import parents


def flag(owner: Table, key: str, *, default: bool = False) -> bool:
    value = str(owner.get(key, default)).lower()
    if value not in ("true", "false"):
        raise Inexact(f"`{key}` must be true or false")
    return value == "true"


def listed_names(owner: Table, key: str, *, required: bool = True) -> list[str]:
    names = [name.strip() for name in texts(owner, key) if name.strip()]
    if required and not names:
        raise Inexact(f"`{key}` is missing")
    return names


class Packages:
    """The root packages, which are all that import-linter reads."""

    def __init__(self, project: Project, prefix: str, options: Table) -> None:
        self.project = project
        names = listed_names(options, "root_packages" if "root_packages" in options else "root_package")
        self.roots = {name: self._root(prefix, name) for name in names}
        self.kinds = ["dynamic", *["type-only"] * flag(options, "exclude_type_checking_imports")]
        self.unread = Paths.of(*(f"{folder}/{ANY}" for folder in self._plain_folders()))
        self.files = self.paths(names) - self.unread

    def _root(self, prefix: str, name: str) -> str:
        tail = stem_of("", name)
        found = [
            each
            for each in self.project.folders
            if each.startswith(prefix) and f"/{each}".endswith(f"/{tail}")
        ]
        if not found:
            raise Inexact(f"the root package {name} is not in this folder")
        is_plain = {each: f"{each}/__init__.py" not in self.project.paths for each in found}
        usual = (prefix + tail, f"{prefix}src/{tail}")
        best = min(found, key=lambda each: (each not in usual, is_plain[each], each.count("/"), each))
        return best.removesuffix(tail)

    def _plain_folders(self) -> list[str]:
        """Folders of Python files that lie in a package and are none themselves. They are passed over."""
        found, paths = set(), self.project.paths
        for name, root in self.roots.items():
            top = stem_of(root, name)
            for path in self.project.under(f"{top}/"):
                below = [
                    each for each in parents(path) if each.startswith(f"{top}/") and path.endswith(".py")
                ]
                for folder in below:
                    if f"{folder}/__init__.py" not in paths and f"{prefix_of(folder)}__init__.py" in paths:
                        found.add(folder)
        return sorted(found)

    def is_own(self, name: str) -> bool:
        return name.startswith("*") or any(is_within(name, root) for root in self.roots)

    def stems(self, name: str, *, captured: bool = False) -> list[str]:
        roots = [root for package, root in self.roots.items() if name[0] == "*" or is_within(name, package)]
        if not roots:
            raise Inexact(f"{name} is in no root package")
        return [stem_of(root, name, captured=captured) for root in dict.fromkeys(roots)]

    def paths(self, names: list[str], *, whole: bool = True, captured: bool = False) -> Paths:
        stems = [stem for name in names for stem in self.stems(name, captured=captured)]
        found = [module_paths(self.project, stem, whole=whole) for stem in stems]
        return (
            Paths(tuple(entry for each in found for entry in each.entries))
            if captured
            else Paths.union(found)
        )

    def expanded(self, name: str) -> list[str]:
        """The modules that fit a name today."""
        if "*" not in name:
            return [name]
        modules = (
            each for root in dict.fromkeys(self.roots.values()) for each in module_names(self.project, root)
        )
        return [each for each in modules if self.is_own(each) and fits(name, each)]


def fits(name: str, module: str) -> bool:
    return covers(stem_of("", name), module.replace(".", "/"))
