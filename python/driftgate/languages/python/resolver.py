"""Resolves Python imports as the interpreter's path finder does."""

import sys
from collections.abc import Iterator, Sequence

from driftgate.languages import Import
from driftgate.languages.files import Files
from driftgate.languages.python.roots import PythonRoots
from driftgate.languages.target import ANYTHING, Target, Targets
from driftgate.memo import Memo
from driftgate.trees.paths import and_above, child, folder_of

Roots = tuple[tuple[str, ...], tuple[str, ...]]

_PACKAGE_FILES = ("/__init__.py", "/__init__.pyi")
_MODULE_FILES = (".py", ".pyi")


class PythonResolver:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._roots = PythonRoots(files)
        self._homes = Memo(self._home)
        self._root_numbers: dict[Roots, int] = {}
        self._known: dict[tuple[int | str, str, tuple[str, ...]], Targets] = {}
        self._found: dict[tuple[tuple[str, ...], str], tuple[str | None, tuple[str, ...]]] = {}

    def resolve(self, importer: str, imp: Import) -> Targets:
        (folder, roots), name = self._homes[importer], imp.specifier
        if imp.computed:
            return self._by_prefix(folder, name)
        key = (folder if name.startswith(".") else roots, name, imp.names)
        targets = self._known.get(key)
        if targets is None:
            resolve = self._relative if name.startswith(".") else self._absolute
            targets = self._known[key] = tuple(dict.fromkeys(resolve(folder, name, imp.names)))
        if importer.endswith(_PACKAGE_FILES):
            return tuple([target for target in targets if target.name != importer])
        return targets

    def _home(self, importer: str) -> tuple[str, int]:
        """Its folder, and a number that it shares with every file that has the same roots."""
        folder = folder_of(importer)
        return folder, self._root_numbers.setdefault(self._roots.around(folder), len(self._root_numbers))

    def _find(self, folders: tuple[str, ...], name: str) -> tuple[str | None, tuple[str, ...]]:
        """A module's file, and the folders of its own modules. A namespace package has only those."""
        key = (folders, name)
        if key not in self._found:
            self._found[key] = self._search(folders, name)
        return self._found[key]

    def _search(self, folders: tuple[str, ...], name: str) -> tuple[str | None, tuple[str, ...]]:
        files, portions = self.files, []
        for folder in folders:
            path = child(folder, name)
            has_folder = files.is_folder(path)
            if has_folder and (package := files.first_file(path, _PACKAGE_FILES)):
                files.exists(package)
                return package, (path,)
            if module := files.first_file(path, _MODULE_FILES):
                return module, ()
            portions += [path] * has_folder
        return None, tuple(portions)

    def _descend(
        self, file: str | None, folders: tuple[str, ...], parts: Sequence[str], names: Sequence[str], top: str
    ) -> list[Target]:
        """Follows the rest of a dotted name from a module already found, then the names taken from it."""
        for index, part in enumerate(parts):
            if not folders:  # A module may offer dotted names of its own, as `os.path` does.
                break
            inner_file, inner_folders = self._find(folders, part)
            if not inner_file and not inner_folders:
                return _missing(folders, "/".join(parts[index:]), top)
            file, folders = inner_file, inner_folders
        targets = []
        for name in names or ["*"]:
            inner_file, inner_folders = self._find(folders, name) if folders and name != "*" else (None, ())
            if inner_file or (file and not inner_folders):
                targets.append(Target("module", inner_file or file or "", "", top))
            elif inner_folders or name == "*":
                targets += [
                    Target("missing", child(f, "__init__.py"), "", top) for f in inner_folders or folders
                ]
            else:
                targets += _missing(folders, name, top)
        return targets

    def _relative(self, folder: str, name: str, names: tuple[str, ...]) -> Sequence[Target]:
        start, parts = _climb(folder, name)
        if start is None:
            return [Target("unresolved", name, "it climbs out of the repository")]
        file = self.files.first_file(child(start, "__init__"), _MODULE_FILES)
        return self._descend(file, (start,), parts if parts != [""] else [], names, "")

    def _absolute(self, folder: str, name: str, names: tuple[str, ...]) -> Sequence[Target]:
        top, *parts = name.split(".")
        targets: list[Target] = []
        for file, folders, is_certain in self._tops(folder, top):
            found = self._descend(file, folders, parts, names, top)
            is_there = any(target.kind == "module" for target in found)
            if is_certain and (is_there or file):
                return found
            targets = found + targets if is_there else targets + found
            if is_there:
                break
        # Where the root is a guess, or only a bare folder matches, it may be an installed package.
        kind = "builtin" if top in sys.stdlib_module_names else "package"
        paths = ["/".join([top, *parts, each]).removesuffix("/*") for each in names or ["*"]]
        return [*targets, *(Target(kind, top, package=path) for path in paths)]

    def _tops(self, folder: str, top: str) -> Iterator[tuple[str | None, tuple[str, ...], bool]]:
        """What a first segment may be in the tree, and whether that rules out an installed package."""
        file, folders = self._find(self._roots.around(folder)[0], top)
        if top in sys.stdlib_module_names:
            yield from [(file, folders, False)] if file else []
            return
        if file or folders:
            yield file, folders, True
        for root in self._roots.guessed(folder):
            file, folders = self._find((root,), top)
            if file or folders:
                yield file, folders, False

    def _by_prefix(self, folder: str, prefix: str) -> Targets:
        if not prefix:
            return ANYTHING
        if prefix.startswith("."):
            start, parts = _climb(folder, prefix)
            return (Target("path-prefix", "" if start is None else child(start, "/".join(parts))),)
        top, dot, rest = prefix.partition(".")
        if not dot:
            roots = [*self._roots.around(folder)[0], *self._roots.guessed(folder)]
            return Target("package-prefix", top), *(Target("path-prefix", child(r, top)) for r in roots)
        places = [place for _, folders, _ in self._tops(folder, top) for place in folders]
        paths = [
            Target("path-prefix", child(place, rest.replace(".", "/"))) for place in dict.fromkeys(places)
        ]
        return *paths, Target("package", top)


def _climb(folder: str, name: str) -> tuple[str | None, list[str]]:
    """The folder that a relative name's dots lead to, and the segments after them."""
    rest = name.lstrip(".")
    above, level = and_above(folder), len(name) - len(rest)
    return (above[level - 1] if level <= len(above) else None), rest.split(".")


def _missing(folders: Sequence[str], path: str, top: str) -> list[Target]:
    return [
        Target("missing", child(f, path) + end, "", top) for f in folders for end in (".py", "/__init__.py")
    ]
