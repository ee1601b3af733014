"""What a scanner reports."""

from typing import Literal, NamedTuple

Kind = Literal[
    "type-only", "dynamic", "in-function", "re-export", "asset", "require", "mention", "import-type"
]
"""A `mention` is made outside the syntax of import, export and require: by a loader, or in a comment."""


class Import(NamedTuple):
    """One place where a file names another module. It is cached as JSON, so its fields stay plain."""

    specifier: str
    """As the language reads it, escapes decoded. Of a computed import, its fixed prefix."""
    line: int
    """Where the construct starts, from 1."""
    form: str
    """The syntax that was used, such as `import` or `call`. Only its own language reads this."""
    computed: bool = False
    """Whether more follows the specifier at run time."""
    names: tuple[str, ...] = ()
    """What a Python `from` statement imports, each of which may be a module; or what a glob leaves out."""
    kinds: tuple[Kind, ...] = ()
    """Empty for a plain import that runs when its file is loaded."""

    def without_line(self) -> tuple[object, ...]:
        """All that stays the same when the import only moves."""
        return self.specifier, self.form, self.computed, self.names, self.kinds

    def __str__(self) -> str:
        return f"{self.specifier}<computed>" if self.computed else self.specifier
