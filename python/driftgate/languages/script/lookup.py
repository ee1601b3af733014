"""The files that TypeScript tries for a path or an alias, in its order."""

from collections.abc import Iterable, Iterator

from driftgate.languages.config_files import strings
from driftgate.languages.files import Files, join
from driftgate.languages.script.packages import Packages
from driftgate.languages.script.specifiers import DECLARATIONS, names_folder
from driftgate.languages.script.tsconfig import TsConfig
from driftgate.trees.paths import child

TYPED = frozenset((".ts", ".tsx", ".d.ts", ".mts", ".d.mts", ".cts", ".d.cts"))
UNTYPED = frozenset((".js", ".jsx", ".mjs", ".cjs"))

_PLAIN = (".ts", ".tsx", ".d.ts", ".js", ".jsx")
_STANDS_FOR = {
    **dict.fromkeys((".ts", ".d.ts", ".js"), _PLAIN),
    **dict.fromkeys((".tsx", ".jsx"), (".tsx", ".ts", ".d.ts", ".jsx", ".js")),
    **dict.fromkeys((".mts", ".d.mts", ".mjs"), (".mts", ".d.mts", ".mjs")),
    **dict.fromkeys((".cts", ".d.cts", ".cjs"), (".cts", ".d.cts", ".cjs")),
    ".json": (".json",),
}

Extensions = frozenset[str]
Place = tuple[str, bool]
"""A path, and whether it was written so that it can only be a folder."""


def split_extension(path: str) -> tuple[str, str]:
    """A path's stem and its extension, which may be `.d.ts`."""
    dot = path.rfind(".d." if path.endswith(DECLARATIONS) else ".")
    if dot <= path.rfind("/"):
        return path, ""
    return path[:dot], path[dot:]


class Lookup:
    """The compiler's search under one tsconfig."""

    def __init__(
        self, files: Files, packages: Packages, config: TsConfig, *, is_node10: bool, json: bool
    ) -> None:
        self.config = config
        self._files = files
        self._packages = packages
        untyped = UNTYPED | {".json"} if json else UNTYPED
        # node10 looks everywhere for TypeScript before it looks anywhere for JavaScript.
        self._passes = (TYPED, untyped) if is_node10 else (TYPED | untyped,)
        self._found: dict[Place, str | None] = {}

    def path(self, path: str, is_folder: bool = False) -> str | None:
        """The file for a path from the tree's root."""
        place = path, is_folder
        if place not in self._found:
            self._found[place] = self._first([place])
        return self._found[place]

    def relative(self, folder: str, specifier: str) -> str | None:
        """The file for a relative specifier, also through `rootDirs`."""
        path, root_dirs = join(folder, specifier), self.config.root_dirs
        if not root_dirs:
            return self.path(path, names_folder(specifier))
        places = []
        written = child(path, "") if specifier.endswith("/") else path
        if roots := [root for root in root_dirs if written.startswith(child(root, ""))]:
            rest = written.removeprefix(child(max(roots, key=len), ""))
            # Under `rootDirs` the compiler also tries `.` and `..` as files.
            places = [
                (join(root, rest), specifier.endswith("/")) for root in (max(roots, key=len), *root_dirs)
            ]
        return self._first([*places, (path, names_folder(specifier))])

    def aliased(self, specifier: str) -> str | None:
        """By `paths` or, if no key of it applies, by `baseUrl`."""
        config = self.config
        if not (alias := config.alias_for(specifier)):
            base = config.base_url
            return None if base is None else self.path(join(base, specifier), specifier.endswith("/"))
        for extensions in self._passes:
            for folder, target in config.aliases[alias[0]]:
                written = target.replace("*", alias[1] or "*", 1)
                path = config.place(folder, written)
                stem, extension = split_extension(path)
                # An extension in the tsconfig itself is taken at its word.
                if split_extension(target)[1] in _STANDS_FOR and (found := self._try(stem, extension)):
                    return found
                if found := self._load(path, written.endswith("/"), extensions):
                    return found
        return None

    def entry_point(self, path: str, extensions: Extensions | None = None) -> str | None:
        """The file for a path in package.json, to which no extension is added."""
        stem, extension = split_extension(path)
        if extension in TYPED and (extensions is None or extension in extensions):
            return self._try(stem, extension)
        passes = self._passes if extensions is None else [extensions]
        return next(filter(None, (self._replacing_extension(path, allowed) for allowed in passes)), None)

    def types_and_code(self, path: str, is_folder: bool) -> list[str]:
        """In another package the compiler looks for types first, and Node only for code."""
        found = (
            self.entry_point(path, each) or self._load(path, is_folder, each) for each in (TYPED, UNTYPED)
        )
        return [*filter(None, found)]

    def _first(self, places: list[Place]) -> str | None:
        for extensions in self._passes:
            for path, is_folder in places:
                if found := self._load(path, is_folder, extensions):
                    return found
        return None

    def _load(
        self, path: str, is_folder: bool, extensions: Extensions, reads_manifest: bool = True
    ) -> str | None:
        if path and not is_folder:
            found = self._replacing_extension(path, extensions) or self._adding(path, _PLAIN, extensions)
            if found:
                return found
        if reads_manifest and (main := next(self._main_fields(path, extensions), None)):
            target = join(path, main)
            found = self.entry_point(target, extensions) or self._load(
                target, main.endswith("/"), extensions, False
            )
            if found:
                return found
        return self._adding(child(path, "index"), _PLAIN, extensions)

    def _main_fields(self, folder: str, extensions: Extensions) -> Iterator[str]:
        if package := self._packages.at(folder):
            fields = ("typings", "types", "main") if ".d.ts" in extensions else ("main",)
            yield from filter(None, strings([package.manifest.get(field) for field in fields]))

    def _replacing_extension(self, path: str, extensions: Extensions) -> str | None:
        stem, extension = split_extension(path)
        if not extension:
            return None
        is_foreign = extension not in _STANDS_FOR or extension == ".json"
        if is_foreign and ".d.ts" in extensions and (found := self._try(f"{stem}.d{extension}", ".ts")):
            return found
        return self._adding(stem, _STANDS_FOR.get(extension, ()), extensions)

    def _adding(self, stem: str, candidates: Iterable[str], extensions: Extensions) -> str | None:
        for extension in candidates:
            if extension in extensions and (found := self._try(stem, extension)):
                return found
        return None

    def _try(self, stem: str, extension: str) -> str | None:
        for suffix in self.config.suffixes:
            if found := self._files.file(stem + suffix + extension):
                return found
        return None
