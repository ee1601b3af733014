"""bce 0.3.1's reading of imports, as two more languages."""

from collections.abc import Callable, Sequence

from driftgate.compat.bce.languages.python_resolver import BcePythonResolver
from driftgate.compat.bce.languages.python_scanner import scan_python
from driftgate.compat.bce.languages.script_resolver import BceScriptResolver
from driftgate.compat.bce.languages.script_scanner import scan_script
from driftgate.languages.files import Files
from driftgate.languages.imports import Import
from driftgate.languages.language import Language, Resolver, Settings
from driftgate.languages.python import Python
from driftgate.languages.script import Script
from driftgate.languages.script.specifiers import SCRIPT_SUFFIXES


def bce_languages(
    language: str, tsconfig: str | None, python_roots: Sequence[str], is_scanned: Callable[[str], bool]
) -> tuple[Language, ...]:
    """The languages for a blueprint's `extraction`. Making a resolver checks the tsconfig or the roots."""
    return (_BcePython(python_roots, is_scanned),) if language == "python" else (_BceScript(tsconfig),)


class _BceScript(Script):
    suffixes: tuple[str, ...] = SCRIPT_SUFFIXES

    def __init__(self, tsconfig: str | None) -> None:
        # Whether a tsconfig is named changes what is scanned, so a cache must tell the two apart.
        self.name = "bce-script" if tsconfig is None else "bce-script-with-tsconfig"
        self._tsconfig = tsconfig

    def scan(self, path: str, source: bytes) -> list[Import]:
        return scan_script(path, source, has_tsconfig=self._tsconfig is not None)

    def resolver(self, files: Files, settings: Settings) -> Resolver:
        return BceScriptResolver(files, self._tsconfig)

    def configures(self, path: str) -> bool:
        # The blueprint may give its tsconfig any name.
        return super().configures(path) or (self._tsconfig is not None and not path.endswith(self.suffixes))


class _BcePython(Python):
    name = "bce-python"
    suffixes: tuple[str, ...] = (".py",)

    def __init__(self, roots: Sequence[str], is_scanned: Callable[[str], bool]) -> None:
        self._roots = roots
        self._is_scanned = is_scanned

    def scan(self, path: str, source: bytes) -> list[Import]:
        return scan_python(path, source)

    def resolver(self, files: Files, settings: Settings) -> Resolver:
        return BcePythonResolver(files, self._roots, filter(self._is_scanned, files.under("")))

    def configures(self, path: str) -> bool:
        return False
