"""From a path that an import names to its targets: the files that a bundler loads, or the lack of any."""

from collections import defaultdict
from collections.abc import Iterable

from driftgate.languages.config_files import table
from driftgate.languages.files import Files, is_outside, join
from driftgate.languages.script.entry_points import EntryPoints, entry_paths
from driftgate.languages.script.frameworks import HAVE_PLATFORM_FILES, PLATFORMS
from driftgate.languages.script.lookup import Lookup, split_extension
from driftgate.languages.script.packages import Package, Packages
from driftgate.languages.script.specifiers import DECLARATIONS, SCRIPT_SUFFIXES
from driftgate.languages.target import Target, Targets
from driftgate.memo import Memo
from driftgate.trees.paths import MAX_PATH_LENGTH, child, folder_of, name_of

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
_PLATFORM_ENDINGS = (".ts", ".tsx", ".js", ".jsx")
_MODULE_ENDINGS = (*SCRIPT_SUFFIXES, *DECLARATIONS, ".vue", ".json")


class Paths:
    """Looks files up under one tsconfig."""

    def __init__(self, files: Files, packages: Packages, entry_points: EntryPoints, lookup: Lookup) -> None:
        self.lookup = lookup
        self._files = files
        self._packages = packages
        self._entry_points = entry_points
        self._loaded = Memo(self._loaded_with)
        self._browser_maps = Memo(self._browser_map)
        self._has_platforms = Memo(self._is_for_platforms)

    def modules(self, paths: Iterable[str], package: str = "") -> Targets:
        """These files, and those that are loaded in their place."""
        targets = dict.fromkeys(target for path in paths for target in self._loaded[path])
        return tuple(
            [Target("module", target.name, "", package) for target in targets] if package else targets
        )

    def module(self, path: str) -> Targets:
        """One file, and those that are loaded in its place."""
        return self._loaded[path]

    def at(self, path: str) -> Targets:
        """The files that a path leads to once an ending is added, if any."""
        found = self.lookup.path(path) or self._files.first_file(path, _OTHER_SUFFIXES)
        if found:
            return self._loaded[found]
        return self.modules(self._platform_files(path) or self._platform_files(child(path, "index")))

    def entry_files(self, package: Package, targets: list[str]) -> list[str]:
        """The files behind paths that a package.json names."""
        return self._entry_points.files(package, targets, self.lookup)

    def missing(self, path: str, is_folder: bool = False) -> Targets:
        """For a path where no file is: each way to spell the file, after the source that it is built from."""
        if is_outside(path):
            return (Target("missing", path),)
        stem, extension = split_extension(path)
        if is_folder:
            spellings = [child(path, "index.ts")]
        elif extension in SCRIPT_SUFFIXES:
            spellings = [path, stem + extension.replace("j", "t")]
        else:
            spellings = [path, f"{path}.ts", f"{path}/index.ts"]
        spellings += [self._as_stored(spelling) for spelling in spellings]
        sources = self._unbuilt(path)
        reason = "it is not built yet" if sources else ""
        return sources + tuple(Target("missing", spelling, reason) for spelling in dict.fromkeys(spellings))

    def ending_in(self, tail: str, folder: str, *, anywhere: bool, or_index: bool = True) -> Targets:
        """The files that end in `tail`, in the package at `folder` or else anywhere. Several are guesses."""
        stem, extension = split_extension(tail)
        wanted = {f"/{tail}", f"/{stem}"} if extension in SCRIPT_SUFFIXES else {f"/{tail}"}
        name = name_of(tail)
        by_module: dict[str, list[str]] = defaultdict(list)
        for path in (
            *self._files.named(name.partition(".")[0]),
            *(self._files.named_in(name, "index") if or_index else ()),
        ):
            module, ending = split_extension(f"/{path}")
            spellings = [
                f"/{path}",
                *([module, module.removesuffix("/index")] if ending in _MODULE_ENDINGS else []),
            ]
            if any(each.endswith(tuple(wanted)) for each in spellings) and "/node_modules/" not in module:
                by_module[module] += filter(None, [self._files.file(path)])
        near = [
            files
            for module, files in by_module.items()
            if self._packages.folder_around(folder_of(module[1:])) == folder
        ]
        candidates = near or (list(by_module.values()) if anywhere else [])
        targets = self.modules(path for files in candidates for path in files)
        return tuple([target._replace(is_guess=len(candidates) > 1) for target in targets])

    def _loaded_with(self, path: str) -> Targets:
        """A file with the JavaScript that it describes, its other platforms and its stand-in for browsers."""
        found: list[str | None] = [path]
        if path.endswith(DECLARATIONS):
            stem, extension = split_extension(path)
            found.append(self._files.first_file(stem, _IMPLEMENTATIONS[extension]))
        around = self._packages.around(folder_of(path))
        if around and self._has_platforms[around[0]] and path.endswith(_PLATFORM_ENDINGS):
            found += self._platform_files(split_extension(path)[0])
        if around and self._browser_maps[around[0]]:
            found += [self._browser_maps[around[0]].get(each or "") for each in found]
        if len(found) == 1:
            return (Target("module", path),)
        return tuple([Target("module", each) for each in dict.fromkeys(found) if each])

    def _is_for_platforms(self, package: Package) -> bool:
        around = self._packages.around(package.folder)
        return any(name in each.dependencies for each in around for name in HAVE_PLATFORM_FILES)

    def _platform_files(self, stem: str) -> list[str]:
        found = (self._files.first_file(stem + platform, _PLATFORM_ENDINGS) for platform in PLATFORMS)
        return [path for path in found if path]

    def _browser_map(self, package: Package) -> dict[str, str]:
        """The files that a package's `browser` field replaces, each with its replacement."""
        replacements = {}
        for key, value in table(package.manifest, "browser").items():
            if isinstance(value, str):
                old, new = (self.lookup.path(join(package.folder, each)) for each in (key, value))
                if old and new and self._files.exists(old) and self._files.exists(new):
                    replacements[old] = new
        return replacements

    def _unbuilt(self, path: str) -> Targets:
        """The sources behind a path that names a package's folder, or a folder that its build will make."""
        folder, names = self._existing_start(path)
        for package in self._packages.around(folder)[:1]:
            inside = path.removeprefix(package.folder).lstrip("/")
            if len(names) > 1 or not inside:
                return self.modules(
                    self.entry_files(package, [f"./{inside}"] if inside else entry_paths(package, ""))
                )
        return ()

    def _existing_start(self, path: str) -> tuple[str, list[str]]:
        """The longest start of a path that is a folder, and the names after it."""
        folder, names = "", path.split("/")
        while names and len(path) <= MAX_PATH_LENGTH and self._files.is_folder(child(folder, names[0])):
            folder = child(folder, names.pop(0))
        return folder, names

    def _as_stored(self, path: str) -> str:
        """Through links, and in the tree's own letter case, which macOS and Windows ignore."""
        folder, names = self._existing_start(path)
        folder = self._files.real_folder(folder) or folder
        while names and (stored := self._files.children(folder)):
            name = names.pop(0)
            if name not in stored:
                name = min((other for other in stored if other.lower() == name.lower()), default=name)
            folder = self._files.real_folder(child(folder, name)) or child(folder, name)
        return "/".join([folder, *names]).lstrip("/")
