"""TypeScript and JavaScript, and the formats that hold them."""

from collections.abc import Callable, Iterable
from functools import cache

from driftgate.languages.config_files import parse_object, table
from driftgate.languages.files import Files
from driftgate.languages.imports import Import
from driftgate.languages.language import Listing, Resolver, Settings
from driftgate.languages.script.config_names import DENO_FILES, DEPENDENCY_FIELDS, configures
from driftgate.languages.script.specifiers import (
    COMPONENT_SUFFIXES,
    DECLARATIONS,
    SCRIPT_SUFFIXES,
    is_package_name,
    split_package,
)
from driftgate.languages.target import Targets
from driftgate.trees.paths import folder_of, name_of
from driftgate.trees.tree import Tree


class Script:
    """The `Language` of TypeScript and JavaScript."""

    name = "script"
    suffixes: tuple[str, ...] = (*SCRIPT_SUFFIXES, *COMPONENT_SUFFIXES, ".mdx")
    manifests: tuple[str, ...] = ("package.json", *DENO_FILES)

    def scan(self, path: str, source: bytes) -> list[Import]:
        return _scanner()(path, source)

    def resolver(self, files: Files, settings: Settings) -> Resolver:
        from driftgate.languages.script.resolver import ScriptResolver

        return ScriptResolver(files, settings)

    def configures(self, path: str) -> bool:
        return configures(path)

    def settings_digest(self, path: str, data: bytes) -> bytes:
        from driftgate.languages.script.digests import settings_digest

        return settings_digest(path, data)

    def relative_imports_digest(self, path: str, data: bytes) -> bytes:
        from driftgate.languages.script.digests import relative_imports_digest

        return relative_imports_digest(path, data)

    def listing(self, path: str, data: bytes) -> Listing:
        manifest = parse_object(data, path) if name_of(path) == "package.json" else {}
        names = frozenset(name for field in DEPENDENCY_FIELDS for name in table(manifest, field))
        return Listing(str(manifest.get("name", "")), names)

    def doubt_about(self, package: str) -> str:
        is_possible = (
            is_package_name(split_package(package)[0]) or not package[:1].isalnum() or ":" in package
        )
        return "" if is_possible and " " not in package else "no JavaScript package can have that name"

    def missing_parts(self, tree: Tree, importer: str, imp: Import, targets: Targets) -> Iterable[Targets]:
        return ()

    def module_of(self, path: str) -> str:
        stem = path[: path.rfind(".d." if path.endswith(DECLARATIONS) else ".")]
        return folder_of(stem) if name_of(stem) == "index" else stem


@cache
def _scanner() -> Callable[[str, bytes], list[Import]]:
    from driftgate.languages.script.formats import scan

    return scan
