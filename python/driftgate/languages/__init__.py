"""Finds the imports in a source file. Each language's scanner is loaded when first needed."""

from driftgate.languages.imports import Dialect, Import

__all__ = ["SCRIPT_SUFFIXES", "SOURCE_SUFFIXES", "Dialect", "Import", "scan"]

SCRIPT_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs")
PYTHON_SUFFIXES = (".py", ".pyi")
COMPONENT_SUFFIXES = (".vue", ".svelte", ".astro")
SOURCE_SUFFIXES = SCRIPT_SUFFIXES + PYTHON_SUFFIXES + COMPONENT_SUFFIXES


def scan(path: str, source: bytes, dialect: Dialect, *, has_tsconfig: bool = False) -> list[Import]:
    """A file's imports: in source order, or for bce's dialect in the order that bce collects them.

    `has_tsconfig` says whether a blueprint names one, which changes how bce reads JavaScript.
    Raises SourceError where an import could be hidden, as by an unterminated string.
    """
    if path.endswith(PYTHON_SUFFIXES):
        from driftgate.languages.python.scanner import scan_python

        return scan_python(path, source, dialect)
    if path.endswith(COMPONENT_SUFFIXES):
        from driftgate.languages.script.component import scan_component

        return scan_component(path, source)
    from driftgate.languages.script.scanner import scan_script

    return scan_script(path, source, dialect, has_tsconfig)
