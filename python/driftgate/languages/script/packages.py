"""package.json: what a package declares, and where its `exports` and `imports` lead."""

from collections.abc import Container, Iterator

from driftgate.languages.config_files import Json, parse_object, table
from driftgate.languages.files import Files
from driftgate.languages.script.config_names import ALIAS_FIELDS, DEPENDENCY_FIELDS
from driftgate.languages.script.folders import inherited
from driftgate.languages.script.specifiers import best_match
from driftgate.trees.paths import child

MAIN_FIELDS = ("typings", "types", "main", "module", "browser", "react-native", "source")
_OTHER_FIELDS = ("name", "exports", "imports", "workspaces", "tsconfig", *MAIN_FIELDS, *ALIAS_FIELDS)


class Package:
    """One package.json. It keeps only what decides where imports lead, so that this can be digested."""

    def __init__(self, folder: str, manifest: Json) -> None:
        self.folder = folder
        self.manifest = {field: manifest[field] for field in _OTHER_FIELDS if field in manifest}
        name = manifest.get("name")
        self.name = name if isinstance(name, str) else ""
        self.major = self.manifest["version"] = _major(str(manifest.get("version", "")))
        self.dependencies: dict[str, str] = {}
        """Where each comes from, as in `workspace:*` or `npm:pg@8`. Of a range, only the major version."""
        self.kinds: dict[str, str] = {}
        self.duplicates: set[str] = set()
        """The dependencies that are in several lists."""
        for field, kind in DEPENDENCY_FIELDS.items():
            listed = {key: _origin(str(version)) for key, version in table(manifest, field).items()}
            self.manifest[field] = listed
            self.duplicates |= listed.keys() & self.dependencies.keys()
            self.dependencies |= listed
            self.kinds |= dict.fromkeys(listed, kind)

    def declares(self, name: str) -> bool:
        """Whether the name is a dependency's, or the package's own."""
        return name in self.dependencies or (name == self.name and bool(name))

    @property
    def has_exports(self) -> bool:
        """Whether it has `exports`, without which it cannot import itself by name."""
        return self.manifest.get("exports") is not None

    def exported(self, subpath: str, conditions: Container[str] | None) -> Iterator[str]:
        """Where `exports` sends a subpath such as "" or `/db`. No conditions means any."""
        exports = self.manifest.get("exports")
        has_subpaths = any(key.startswith(".") for key in table(exports))
        return _mapped(
            table(exports) if has_subpaths else {".": exports}, f".{subpath}".rstrip("/"), conditions
        )

    def imported(self, specifier: str, conditions: Container[str] | None) -> Iterator[str]:
        """Where `imports` sends a specifier such as `#db`."""
        return _mapped(table(self.manifest, "imports"), specifier, conditions)


def _origin(version: str) -> str:
    return version if ":" in version or version == "*" else _major(version)


def _major(versions: str) -> str:
    """The one major version that a version or a range such as `^8.1` allows. Empty if that is not plain."""
    first = versions.lstrip("^~=v").partition(".")[0]
    return first if first.isdecimal() and " " not in versions and "|" not in versions else ""


def alternatives(value: object, conditions: Container[str] | None) -> Iterator[str]:
    """The targets in one entry of `exports` or `imports`, in the order in which they are tried."""
    left = [value]
    while left:
        value = left.pop()
        if isinstance(value, str):
            yield value
        elif isinstance(value, list):
            left += reversed(value)
        elif isinstance(value, dict):
            left += [value[key] for key in reversed(value) if conditions is None or key in conditions]
        elif conditions is not None:  # A null target blocks those after it.
            return


def _mapped(entries: Json, name: str, conditions: Container[str] | None) -> Iterator[str]:
    # A key that ends in a slash is the older spelling of a pattern.
    keys = {f"{key}*" if key.endswith("/") else key: key for key in entries}
    if match := best_match(sorted(keys, key=len, reverse=True), name):
        key, star = keys[match[0]], match[1]
        for target in alternatives(entries[key], conditions):
            yield target + star if key.endswith("/") else target.replace("*", star) if "*" in key else target


class Packages:
    """The package.json files of a tree, each read when first needed."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._at: dict[str, Package | None] = {}
        self._around: dict[str, list[Package]] = {}

    def at(self, folder: str) -> Package | None:
        """The package whose package.json is in this very folder."""
        if folder not in self._at:
            path = child(folder, "package.json")
            data = self._files.read_if_present(path)
            self._at[folder] = None if data is None else Package(folder, parse_object(data, path))
        return self._at[folder]

    def around(self, folder: str) -> list[Package]:
        """Those in a folder and above it, nearest first."""
        return inherited(self._around, folder, self._with_own, [])

    def _with_own(self, folder: str, above: list[Package]) -> list[Package]:
        package = self.at(folder)
        return [package, *above] if package else above

    def folder_around(self, folder: str) -> str:
        """The folder of the nearest package, or else the root."""
        return next((package.folder for package in self.around(folder)), "")

    def declaration(self, folder: str, name: str) -> tuple[str, str, bool]:
        """The kind and origin of a dependency, or else of its types, and whether it is a duplicate."""
        for key in (name, "@types/" + name.removeprefix("@").replace("/", "__")):
            for package in self.around(folder):
                if key in package.kinds:
                    origin = package.dependencies[key] if key == name else ""
                    return package.kinds[key], origin, key in package.duplicates
        return "", "", False

    def is_declared(self, folder: str, name: str) -> bool:
        """Whether a package around the folder has this name, or depends on it."""
        return any(package.declares(name) for package in self.around(folder))
