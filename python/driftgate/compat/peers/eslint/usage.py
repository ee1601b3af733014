"""What the converter of one ESLint rule is given."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from driftgate.compat.peers.conversion import Inexact, Table
from driftgate.compat.peers.paths.sets import Paths
from driftgate.compat.peers.project import Project

STATIC_ONLY = ["dynamic", "require"]
"""What a rule that reads `import` and `export` statements does not see."""


class Usage(NamedTuple):
    """Some files for which a rule is on, with the same options and settings."""

    project: Project
    files: Paths
    prefix: str
    """The folder of the configuration, for a rule whose paths start there."""
    options: Any
    settings: Table


class Converter(NamedTuple):
    parts: Callable[[list[Any]], Iterable[tuple[str, Any]]]
    """Splits a rule's options into those that are rules of their own, each with a name."""
    convert: Callable[[Usage, list[str]], Iterable[Table]]
    is_relative: bool = False
    """Whether the same options mean something else in another folder."""


def whole(options: list[Any]) -> Iterator[tuple[str, Any]]:
    """For a rule that takes one table of options."""
    yield "", first_table(options)


def first_table(options: list[Any]) -> Table:
    if options and not isinstance(options[0], dict):
        raise Inexact("its options must be a table")
    return options[0] if options else {}
