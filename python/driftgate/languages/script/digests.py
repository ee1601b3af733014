"""Digests of the part of each configuration file that decides where imports lead."""

from contextlib import suppress

from driftgate.errors import SourceError
from driftgate.languages.config_files import parse_object, table
from driftgate.languages.script.ambient import declared_modules
from driftgate.languages.script.bundlers import read_aliases
from driftgate.languages.script.config_names import is_tool_config
from driftgate.languages.script.packages import Package
from driftgate.languages.script.workspaces import read_pnpm_workspace
from driftgate.trees.paths import name_of


def settings_digest(path: str, data: bytes) -> bytes:
    """A digest that a change of minor versions, scripts or plug-ins leaves alone."""
    with suppress(SourceError):
        if name_of(path) == "package.json":
            return ascii(Package("", parse_object(data, path)).manifest).encode()
        if name_of(path) == "pnpm-workspace.yaml":
            return ascii(read_pnpm_workspace(data, path)).encode()
        if path.endswith(".d.ts"):
            return ascii(declared_modules(data)).encode()
        if is_tool_config(path):
            return ascii(read_aliases(path, data)).encode()
    return b"as written: " + data


def relative_imports_digest(path: str, data: bytes) -> bytes:
    """A digest that an edit of a tsconfig's aliases leaves alone too."""
    if name_of(path).startswith(("tsconfig", "jsconfig")):
        with suppress(SourceError):
            config = parse_object(data, path, has_comments=True)
            options = table(config, "compilerOptions")
            kept = {name: value for name, value in options.items() if name not in ("paths", "baseUrl")}
            return ascii(config | {"compilerOptions": kept}).encode()
    return settings_digest(path, data)
