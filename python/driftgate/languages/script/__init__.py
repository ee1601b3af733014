"""TypeScript and JavaScript, and the formats that hold them."""

from importlib import import_module

from driftgate.languages.config_files import digest
from driftgate.languages.files import Files
from driftgate.languages.imports import Import
from driftgate.languages.language import Resolver, Settings
from driftgate.trees.paths import folder_of, name_of

SCRIPT_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
COMPONENT_SUFFIXES = (".vue", ".svelte", ".astro")
DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")


class Script:
    """The `Language` of TypeScript and JavaScript."""

    name = "script"
    suffixes: tuple[str, ...] = SCRIPT_SUFFIXES + COMPONENT_SUFFIXES
    manifests: tuple[str, ...] = ("package.json", "deno.json", "deno.jsonc")

    def scan(self, path: str, source: bytes) -> list[Import]:
        if path.endswith(COMPONENT_SUFFIXES):
            return import_module("driftgate.languages.script.component").scan_component(path, source)
        from driftgate.languages.script.scanner import scan_script

        return scan_script(path, source, "language", False)

    def resolver(self, files: Files, settings: Settings) -> Resolver:
        from driftgate.languages.script.resolver import ScriptResolver

        return ScriptResolver(files)

    def configures(self, path: str) -> bool:
        return path.endswith((".json", ".jsonc", "pnpm-workspace.yaml")) or name_of(path).startswith(
            "tsconfig"
        )

    def settings_digest(self, path: str, data: bytes) -> str:
        return digest(data)

    def module_of(self, path: str) -> str:
        stem = path[: path.rfind(".d." if path.endswith(DECLARATIONS) else ".")]
        return folder_of(stem) if name_of(stem) == "index" else stem
