"""What the scanners report."""

from typing import Literal, NamedTuple

Dialect = Literal["bce", "language"]
"""Whose reading applies: bce's, quirks included, or that of the language itself."""

Kind = Literal[
    "import", "export", "import-equals", "jsdoc", "import-type", "call", "reference", "from", "opaque"
]  # fmt: skip


class Import(NamedTuple):
    """One place where a file names another module."""

    specifier: str
    """As the language reads it, escapes decoded. Of a computed import, its fixed prefix."""
    line: int
    """Where the construct starts, from 1."""
    kind: Kind
    """`from` is Python's. `opaque` is what bce holds to hide an import, such as `exec`."""
    computed: bool = False
    """Whether more follows the specifier at run time."""
    names: tuple[str, ...] = ()
    """What a Python `from` statement imports. Each may be a module."""

    def __str__(self) -> str:
        return f"{self.specifier}<computed>" if self.computed else self.specifier
