"""Resolves Python imports as the interpreter's path finder does."""

import sys
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache, partial
from typing import NamedTuple

from driftgate.languages.files import Files, is_outside, join
from driftgate.languages.imports import Import
from driftgate.languages.language import Settings
from driftgate.languages.python.distributions import distributions_of, why_maybe_declared
from driftgate.languages.python.manifests import inline_dependencies
from driftgate.languages.python.projects import Home, Projects
from driftgate.languages.target import ANYTHING, Target, Targets, as_guesses, normalised, unresolved
from driftgate.memo import Memo
from driftgate.trees.paths import and_above, child, folder_of, name_of

_PACKAGE_FILES = ("/__init__.py", "/__init__.pyi")
_MODULE_FILES = (".py", ".pyi")
_BY_PROTOC = ("_pb2", "_pb2_grpc")
"""A name that ends so is a generated module, and no attribute of its package."""
_UNBUILT = "it is not built yet"
_NAMESPACE = "it is a namespace package"


class _Module(NamedTuple):
    """A module's file, and the folders of its own modules. A namespace package has only those."""

    file: str | None
    folders: tuple[str, ...]


_NOTHING = _Module(None, ())


class _Request(NamedTuple):
    """An import, as far as it decides the targets."""

    specifier: str
    names: tuple[str, ...]
    may_end_in_attribute: bool
    metadata: str = ""
    """The importer's inline metadata."""


class PythonResolver:
    """The `Resolver` of Python files and notebooks."""

    def __init__(self, files: Files, settings: Settings) -> None:
        self._files = files
        self._aliases = sorted(settings.aliases, reverse=True)
        self._virtual = settings.virtual
        self._projects = Projects(files)
        self._found = Memo(self._search)
        # In a monorepo, every project looks in the roots of all the others.
        self._by_name_and_folder = Memo[str, dict[str, _Module]](
            lambda name: Memo(partial(self._in_folder, name))
        )
        self._tops = Memo(self._places_of_top)
        self._homes: dict[Home, int] = {}
        self._importers = Memo(self._folder_and_home)
        self._known: dict[tuple[int | str, str, tuple[str, ...], str], Targets] = {}

    def resolve(self, importer: str, imp: Import) -> Targets:
        """Everything that an import leads to. A package's import of itself leads nowhere."""
        (folder, home_number), name = self._importers[importer], imp.specifier
        if imp.computed:
            return self._by_prefix(folder, name, imp.form.partition("\n")[2])
        if imp.form.startswith("file"):
            return self._by_location(folder, name)
        key = (folder if name.startswith(".") else home_number, name, imp.names, imp.form)
        targets = self._known.get(key)
        if targets is None:
            resolve = self._relative if name.startswith(".") else self._absolute
            form, _, metadata = imp.form.partition("\n")
            request = _Request(name, imp.names, form == "dotted-path", metadata)
            targets = self._known[key] = tuple(dict.fromkeys(resolve(folder, request)))
        if importer.endswith(_PACKAGE_FILES):
            return tuple([target for target in targets if target.name != importer])
        return targets

    def _folder_and_home(self, importer: str) -> tuple[str, int]:
        """A number stands for the home, since it is quicker to hash."""
        folder = folder_of(importer)
        return folder, self._homes.setdefault(self._projects.home[folder], len(self._homes))

    def _search(self, key: tuple[tuple[str, ...], str]) -> _Module:
        """The module of a name, in the first of some folders that has one."""
        folders, name = key
        portions: list[str] = []
        for module in map(self._by_name_and_folder[name].__getitem__, folders):
            if module.file:
                return module
            portions += module.folders
        return _Module(None, tuple(portions))

    def _in_folder(self, name: str, folder: str) -> _Module:
        path, files = child(folder, name), self._files
        folders = (path,) if files.is_folder(path) else ()
        package = files.first_file(path, _PACKAGE_FILES) if folders else None
        if package and files.exists(package):
            return _Module(package, folders)
        module = files.first_file(path, _MODULE_FILES)
        return _Module(module, () if module else folders)

    def _descend(
        self, module: _Module, known_as: str, parts: Sequence[str], request: _Request
    ) -> list[Target]:
        """Follows the rest of a dotted name from a module already found, then the names taken from it."""
        for index, part in enumerate(parts):
            if not module.folders:  # A module may offer dotted names of its own, as `os.path` does.
                break
            inner = self._found[module.folders, part]
            if inner == _NOTHING:
                if module.file and request.may_end_in_attribute and index == len(parts) - 1:
                    break
                return _missing(module.folders, "/".join(parts[index:]), known_as)
            module, known_as = inner, child(known_as, part)
        targets = []
        for name in request.names or ["*"]:
            inner = self._found[module.folders, name] if module.folders and name != "*" else _NOTHING
            if inner.file:
                targets.append(Target("module", inner.file, "", child(known_as, name)))
            elif inner.folders:
                targets += _namespace(inner.folders, child(known_as, name))
            elif module.file:
                targets.append(Target("module", module.file, "", known_as))
                if name.endswith(_BY_PROTOC):
                    paths = (child(folder, f"{name}.py") for folder in module.folders)
                    targets += [Target("missing", path, _UNBUILT, child(known_as, name)) for path in paths]
            else:
                targets += (
                    _namespace(module.folders, known_as)
                    if name == "*"
                    else _missing(module.folders, name, known_as)
                )
        return targets

    def _relative(self, folder: str, request: _Request) -> Sequence[Target]:
        start, parts = _climb(folder, request.specifier)
        if start is None:
            return unresolved(request.specifier, "it climbs out of the repository")
        parts = parts if parts != [""] else []
        file = self._files.first_file(child(start, "__init__"), _MODULE_FILES)
        if file:
            self._files.exists(file)
        known_as = folder_of(self._projects.module_path(child(start, "_")))
        targets = self._descend(_Module(file, (start,)), known_as, parts, request)
        if known_as and not _are_all_there(targets):
            # The package may be a namespace that other projects share.
            home = self._projects.home[folder]
            shared = (child(root, known_as) for root in (*home.roots, *self._projects.other_roots[home]))
            portions = tuple(dict.fromkeys([start, *filter(self._files.is_folder, shared)]))
            elsewhere = self._descend(_Module(file, portions), known_as, parts, request)
            return elsewhere if _is_any_there(elsewhere) else targets
        return targets

    def _absolute(self, folder: str, request: _Request) -> Sequence[Target]:
        name, home = request.specifier, self._projects.home[folder]
        if self._virtual and any(fnmatchcase(name, glob) for glob in self._virtual):
            return [Target("virtual", name, package=name.replace(".", "/"))]
        for alias, path in self._aliases:
            if f"{name}.".startswith(f"{alias}."):
                module = self._found[(folder_of(path),), path.rpartition("/")[2].removesuffix(".py")]
                parts = name[len(alias) :].split(".")[1:]
                return self._descend(
                    module if module != _NOTHING else _Module(None, (path,)),
                    alias.replace(".", "/"),
                    parts,
                    request,
                )
        top, *parts = name.split(".")
        missing: list[Target] = []
        for module, is_certain in self._tops[home, top]:
            if missing and parts and not module.folders:  # `app/app.py` is not what `app.gone` names.
                continue
            found = self._descend(module, top, parts, request)
            if _is_any_there(found):
                return self._local(home, found, request, is_certain)
            # A plain folder such as `tests/redis` hides no installed package.
            is_plain = not is_certain and all(
                folder_of(each) in home.possible_roots for each in module.folders
            )
            if not missing and (module.file or (not is_plain and self._holds_python(module.folders))):
                missing = self._local(home, found, request, is_certain)
        return missing or self._installed(home, request)

    def _places_of_top(self, key: tuple[Home, str]) -> list[tuple[_Module, bool]]:
        """What a first segment may be in the tree, and whether that rules out an installed package."""
        home, top = key
        mapped = self._projects.mapped_folder(home, top)
        own = self._found[(folder_of(mapped),), name_of(mapped)] if mapped else self._found[home.roots, top]
        if top in sys.stdlib_module_names:
            return [(own, False)] if own.file and self._files.exists(own.file) else []
        places = [(own, True)]
        if not own.file or own.folders:
            places += [(self._found[(root,), top], False) for root in home.possible_roots]
            places.append((self._found[self._projects.other_roots[home], top], False))
        if not any(module.file for module, _ in places) and not self._is_declared(home, top):
            places += [(self._found[(root,), top], False) for root in self._projects.usual_roots(top)]
        if not own.file and own.folders:  # All the portions of a namespace make one package.
            portions = [folder for module, _ in places if not module.file for folder in module.folders]
            places.insert(1, (_Module(None, tuple(dict.fromkeys(portions))), True))
        return [place for place in places if place[0] != _NOTHING]

    def _local(self, home: Home, found: list[Target], request: _Request, is_certain: bool) -> list[Target]:
        """Files that an absolute name leads to. They are guesses if an installed package may be meant."""
        top = request.specifier.partition(".")[0]
        project = self._projects.name_around[folder_of(found[0].name)]
        is_own = project == self._projects.name_around[home.declaring_folders[0]]
        if project and not is_own:
            found = [target._replace(aliases=(project,)) for target in found]
        if is_certain and _is_any_there(found):
            return found
        declared, _ = self._projects.dependencies[home.declaring_folders]
        is_sibling = not is_own and project in declared
        is_declared = self._is_declared(home, top) and not is_sibling
        if is_certain and is_own and project == normalised(top):
            # `poetry-core` may add `poetry.core` to the project `poetry`, but not whatever that lacks.
            inner = request.specifier.split(".")[1:2] or request.names
            is_declared = any(normalised(f"{top}.{name}") in declared for name in inner)
        if top in sys.stdlib_module_names or is_declared:
            installed = self._installed(home, request)
            return list(as_guesses((*found, *installed))) if _is_any_there(found) else installed
        return found

    def _is_declared(self, home: Home, top: str) -> bool:
        declared, _ = self._projects.dependencies[home.declaring_folders]
        return any(name in declared for name in distributions_of([top], declared))

    def _holds_python(self, folders: tuple[str, ...]) -> bool:
        return any(self._files.holds_any(folder, _MODULE_FILES) for folder in folders)

    def _installed(self, home: Home, request: _Request) -> list[Target]:
        parts = request.specifier.split(".")
        paths = [[*parts, name] if name != "*" else parts for name in request.names or ["*"]]
        if parts[0] in sys.stdlib_module_names:
            return [Target("builtin", parts[0], "", "/".join(path)) for path in paths]
        declared, is_complete = self._projects.dependencies[home.declaring_folders]
        if request.metadata:
            declared = declared | inline_dependencies(request.metadata)
        targets = []
        for path in paths:
            names = distributions_of(path, declared)
            kind = next(
                (declared[name] for name in names if name in declared), "undeclared" if is_complete else ""
            )
            doubt = why_maybe_declared(names, declared) if kind == "undeclared" else ""
            targets.append(Target("package", parts[0], doubt, "/".join(path), names, kind))
        return targets

    def _by_location(self, folder: str, location: str) -> Targets:
        """A file's path starts in the working folder, which may be any around the importer."""
        paths = (join(each, location) for each in and_above(folder))
        found = dict.fromkeys(self._files.file(path) for path in paths if not is_outside(path))
        targets = tuple([Target("module", path) for path in found if path])
        return as_guesses(targets) if len(targets) > 1 else targets or ANYTHING

    def _by_prefix(self, folder: str, prefix: str, metadata: str) -> Targets:
        if not prefix:
            return ANYTHING
        if prefix.startswith("."):
            start, parts = _climb(folder, prefix)
            return (Target("path-prefix", "" if start is None else child(start, "/".join(parts))),)
        home = self._projects.home[folder]
        top, dot, rest = prefix.partition(".")
        if not dot:
            roots = [*home.roots, *home.possible_roots, *self._projects.other_roots[home]]
            return Target("package-prefix", top), *(Target("path-prefix", child(root, top)) for root in roots)
        fixed = prefix.replace(".", "/")
        places = dict.fromkeys(self._packages_named(home, top))
        if places:
            return tuple(
                [
                    Target("path-prefix", child(place, rest.replace(".", "/")), "", folder_of(fixed))
                    for place in places
                ]
            )
        return *self._installed(home, _Request(prefix.rpartition(".")[0], (), False, metadata)), Target(
            "package-prefix", fixed
        )

    def _packages_named(self, home: Home, top: str) -> Iterator[str]:
        for module, _ in self._tops[home, top]:
            if module.file or self._holds_python(module.folders):
                yield from module.folders
            if module.file and self._files.exists(module.file):
                return


def _climb(folder: str, name: str) -> tuple[str | None, list[str]]:
    """The folder that a relative name's dots lead to, and the segments after them."""
    rest = name.lstrip(".")
    above, level = and_above(folder), len(name) - len(rest)
    return (above[level - 1] if level <= len(above) else None), rest.split(".")


def _is_any_there(targets: Sequence[Target]) -> bool:
    return any(target.kind == "module" for target in targets)


def _are_all_there(targets: Sequence[Target]) -> bool:
    return all(target.kind == "module" for target in targets)


def _namespace(folders: Sequence[str], known_as: str) -> list[Target]:
    return [Target("missing", child(folder, "__init__.py"), _NAMESPACE, known_as) for folder in folders]


def _missing(folders: Sequence[str], path: str, known_as: str) -> list[Target]:
    return [target for folder in folders for target in _missing_in(folder, path, known_as)]


@lru_cache(maxsize=16384)  # A namespace may have a portion in each of a hundred projects.
def _missing_in(folder: str, path: str, known_as: str) -> Targets:
    ends = (".py", "/__init__.py")
    return tuple([Target("missing", child(folder, path) + end, "", child(known_as, path)) for end in ends])
