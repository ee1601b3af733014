"""Which tsconfig governs a file: the nearest one, or the project that it refers to for that file."""

from driftgate.languages.config_files import strings
from driftgate.languages.files import Files, join
from driftgate.languages.script.folders import inherited
from driftgate.languages.script.globs import SegmentGlob
from driftgate.languages.script.specifiers import split_package
from driftgate.languages.script.tsconfig import NO_CONFIG, TsConfig, TsConfigReader
from driftgate.languages.script.workspaces import Workspaces
from driftgate.trees.globs import fixed_start
from driftgate.trees.paths import child, folder_of


class Projects:
    """The tsconfig files of a tree, each read when first needed."""

    def __init__(self, files: Files, workspaces: Workspaces) -> None:
        self._files = files
        self._workspaces = workspaces
        self._reader = TsConfigReader(files, self._find_in_package)
        self._building: dict[str, list[TsConfig]] = {}
        self._candidates: dict[str, list[TsConfig]] = {}
        self._nearest: dict[str, str] = {}

    def governing(self, path: str) -> TsConfig:
        """The tsconfig that a source file is compiled with."""
        nearest = self._nearest_to(folder_of(path))
        if not nearest.references:
            return nearest
        return next((config for config in self._with_references(nearest) if _holds(config, path)), nearest)

    def building(self, folder: str) -> list[TsConfig]:
        """Each tsconfig in a package's folder, since any of them may be the one that builds it."""
        if folder not in self._building:
            named = (path for path in self._files.named("tsconfig") if path.endswith(".json"))
            paths = (path for path in named if folder_of(path) == folder and self._files.exists(path))
            self._building[folder] = list(map(self._reader.read, paths))
        return self._building[folder]

    def _nearest_to(self, folder: str) -> TsConfig:
        path = inherited(self._nearest, folder, self._own_or, "")
        return self._reader.read(path) if path else NO_CONFIG

    def _own_or(self, folder: str, above: str) -> str:
        for name in ("tsconfig.json", "jsconfig.json"):
            if self._files.exists(child(folder, name)):
                return child(folder, name)
        return above

    def _with_references(self, config: TsConfig) -> list[TsConfig]:
        if config.path not in self._candidates:
            configs, seen = [config], {config.path}
            for referrer in configs:
                paths = [
                    path for path in referrer.references if path not in seen and self._files.exists(path)
                ]
                seen.update(paths)
                configs += map(self._reader.read, paths)
            self._candidates[config.path] = configs
        return self._candidates[config.path]

    def _find_in_package(self, path: str, specifier: str) -> str | None:
        """Only a workspace's own packages are in the tree. Published presets define no aliases."""
        name, subpath = split_package(specifier)
        package = self._workspaces.find(folder_of(path), name)
        if package is None:
            return None
        default = strings(package.manifest.get("tsconfig")) if not subpath else []
        for target in [*package.exported(subpath, None), *default, f".{subpath}"]:
            stem = join(package.folder, target)
            found = self._files.first_file(stem, ("", ".json", "/tsconfig.json"))
            if found and found.endswith((".json", ".jsonc")):
                return found
        return None


def _holds(config: TsConfig, path: str) -> bool:
    def is_under(globs: list[str]) -> bool:
        # Most of a large solution's globs belong to other folders, which a prefix shows at once.
        near = (glob for glob in globs if path.startswith(fixed_start(glob)))
        return any(SegmentGlob(glob).matches(path, or_a_parent=True) for glob in near)

    if path in config.places("files"):
        return True
    lists_nothing = config.value("include") is None and config.value("files") is None
    included = [folder_of(config.path)] if lists_nothing else config.places("include")
    return is_under(included) and not is_under(config.places("exclude"))
