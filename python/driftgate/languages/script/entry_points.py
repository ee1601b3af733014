"""From what a package.json names to the files in the tree, also where it names unbuilt output."""

from collections.abc import Iterable, Iterator

from driftgate.languages.config_files import strings
from driftgate.languages.files import Files, join
from driftgate.languages.script.lookup import Lookup, split_extension
from driftgate.languages.script.packages import MAIN_FIELDS, Package
from driftgate.languages.script.projects import Projects
from driftgate.trees.paths import child, folder_of

_OUTPUT_FOLDERS = frozenset(("build", "cjs", "dist", "dts", "es", "esm", "lib", "out", "types", "umd"))
_SOURCE_FOLDERS = ("src", "source", "lib", "")


def entry_paths(package: Package, subpath: str) -> list[str]:
    """What an import of the package may load, under any condition."""
    if exported := list(package.exported(subpath, None)):
        return exported
    if subpath:
        return [f".{subpath}"]
    named = [*filter(None, strings([package.manifest.get(field) for field in MAIN_FIELDS]))]
    return [*named, "./index"]


def is_generated(entry: str) -> bool:
    """Whether an entry's folder shows that a generator writes it, and no build from the package's sources."""
    return any(name == "src" or name.strip("._").startswith("gen") for name in entry.split("/")[:2])


class EntryPoints:
    """Traces a package's entries to files."""

    def __init__(self, files: Files, projects: Projects) -> None:
        self._files = files
        self._projects = projects

    def files(self, package: Package, targets: Iterable[str], lookup: Lookup) -> list[str]:
        """For each target, the source that it is built from and the file itself, where they exist."""
        found: list[str | None] = []
        for target in targets:
            path = join(package.folder, target)
            asset = self._files.first_file(path, ("", ".json"))
            itself = lookup.types_and_code(path, target.endswith("/")) or ([asset] if asset else [])
            sources = self._sources(package, path, guesses_freely=not itself)
            found += [
                next(filter(None, (self._source_file(stem, lookup) for stem in sources)), None),
                *itself,
            ]
        return list(dict.fromkeys(filter(None, found)))

    def _source_file(self, path: str, lookup: Lookup) -> str | None:
        stem, extension = split_extension(path)
        as_written = f"{stem}{extension.removeprefix('.d')}"
        return lookup.path(as_written) or lookup.path(stem) or self._files.file(path)

    def _sources(self, package: Package, path: str, guesses_freely: bool) -> Iterator[str]:
        parts = path.removeprefix(child(package.folder, "")).split("/")
        if parts[0] == "src":
            return
        for config in self._projects.building(package.folder):
            here = folder_of(config.path)
            for output in config.places("outDir") + config.places("declarationDir"):
                if path.startswith(child(output, "")):
                    roots = config.places("rootDir") or [child(here, "src"), here]
                    yield from (child(root, path.removeprefix(child(output, ""))) for root in roots)
        # No tsconfig says so when a bundler builds the package, but the convention is strong.
        while len(parts) > 1 and parts[0] in _OUTPUT_FOLDERS:
            del parts[0]
            for source in _SOURCE_FOLDERS if guesses_freely else ("src",):
                yield join(package.folder, "/".join([source or ".", *parts]))
        if guesses_freely:
            yield join(package.folder, "/".join(["src", *parts]))
