"""TypeScript and JavaScript, and the formats that hold them."""

from collections.abc import Callable
from functools import cache
from importlib import import_module

from driftgate.languages.files import Files
from driftgate.languages.imports import Import
from driftgate.languages.language import Resolver, Settings
from driftgate.languages.script.config_names import DENO_FILES, configures
from driftgate.languages.script.specifiers import DECLARATIONS, is_package_name, split_package
from driftgate.trees.paths import folder_of, name_of

SCRIPT_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
_SCANNERS = {
    **dict.fromkeys(SCRIPT_SUFFIXES, ("scanner", "scan_script")),
    **dict.fromkeys((".vue", ".svelte", ".astro"), ("component", "scan_component")),
    ".mdx": ("mdx", "scan_mdx"),
}


@cache
def _scanner(suffix: str) -> Callable[[str, bytes], list[Import]]:
    module, function = _SCANNERS[suffix]
    return getattr(import_module(f"{__name__}.{module}"), function)  # type: ignore[no-any-return]


class Script:
    """The `Language` of TypeScript and JavaScript."""

    name = "script"
    suffixes: tuple[str, ...] = tuple(_SCANNERS)
    manifests: tuple[str, ...] = ("package.json", *DENO_FILES)

    def scan(self, path: str, source: bytes) -> list[Import]:
        return _scanner(path[path.rfind(".") :])(path, source)

    def resolver(self, files: Files, settings: Settings) -> Resolver:
        from driftgate.languages.script.resolver import ScriptResolver

        return ScriptResolver(files, settings)

    def configures(self, path: str) -> bool:
        return configures(path)

    def settings_digest(self, path: str, data: bytes) -> str:
        from driftgate.languages.script.digests import settings_digest

        return settings_digest(path, data)

    def doubt_about(self, package: str) -> str:
        is_possible = (
            is_package_name(split_package(package)[0]) or not package[:1].isalnum() or ":" in package
        )
        return "" if is_possible and " " not in package else "no JavaScript package can have that name"

    def module_of(self, path: str) -> str:
        stem = path[: path.rfind(".d." if path.endswith(DECLARATIONS) else ".")]
        return folder_of(stem) if name_of(stem) == "index" else stem
