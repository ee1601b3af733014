"""Imports as single lines of code, for those who have no tree to resolve them in, or must write one."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from driftgate.languages.python import lines as python
from driftgate.languages.script import lines as script
from driftgate.languages.target import Target


class Lines(Protocol):
    """What a language's `lines` module has."""

    @property
    def SUFFIXES(self) -> tuple[str, ...]:
        """The files whose imports stand on lines of their own."""

    def guess_targets(self, path: str, line: str) -> Iterator[list[Target]]:
        """For each import on the line, all that it may mean. Stored studies rest on these guesses."""

    def specifiers_of(self, importer: str, target: str) -> list[str]:
        """Ways to name a file, of which one should resolve."""

    def write_imports(self, specifiers: Sequence[str]) -> str:
        """Code that imports each specifier that the language can spell."""

    def write_named_import(self, specifier: str, name: str) -> str:
        """Code that imports one name."""

    def as_file(self, path: str, code: str) -> str:
        """The text of a file that holds this code."""


_LINES: tuple[Lines, ...] = (script, python)


def lines_of(path: str) -> Lines | None:
    """How imports are written in a file, if that is known."""
    return next((each for each in _LINES if path.endswith(each.SUFFIXES)), None)
